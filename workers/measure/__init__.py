"""Pairing, stopping and statistics."""
