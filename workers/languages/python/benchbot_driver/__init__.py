"""Runs inside the measured interpreter, which may be as old as 3.8, on the standard library alone.

Each entry point gets a scratch folder and a seed as its first two arguments.
"""
