"""The Celery worker and its client of the runner API."""
