"""A local GitHub stand-in, shared by the demo and the tests."""
