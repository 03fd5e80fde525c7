"""A job on this machine, for `benchbot compare`."""
