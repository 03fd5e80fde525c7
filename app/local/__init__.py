"""What `benchbot compare` and `benchbot report` do on this machine."""
