"""The forge's API, through PyGithub."""
