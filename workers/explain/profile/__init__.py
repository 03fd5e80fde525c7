"""-perf: where each benchmark spends its time."""
