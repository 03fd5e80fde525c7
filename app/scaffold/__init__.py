"""What `benchbot init` finds in a repository, and the config that it writes."""
