"""Checkouts, caches and the sandbox."""
