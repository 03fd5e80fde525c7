"""Fetching commits into a mirror and laying out work trees from it."""
