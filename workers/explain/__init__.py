"""Passes that say why a change is faster or slower. They run apart from the timed one."""
