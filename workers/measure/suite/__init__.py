"""The parts of measuring a suite that a benchmark tool runs."""
