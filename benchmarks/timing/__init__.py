"""Times every feature beside the script that a maintainer would write: python -m benchmarks.timing."""
