"""Alembic migrations, applied whenever the database is opened."""
