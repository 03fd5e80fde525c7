"""Error rates and time to a verdict, for benchbot and its peers on the same pull requests."""
