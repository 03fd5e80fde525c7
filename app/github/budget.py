"""Staying within GitHub's limits on writes: 80 a minute and 500 an hour."""

import threading
import time
from collections import deque

# What can wait stops at this many minutes' allowance in an hour, which leaves the rest for results.
HOURLY_MINUTES = 5


class WriteBudget:
    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._times: deque[float] = deque(maxlen=per_minute * HOURLY_MINUTES)
        self._lock = threading.Lock()

    def spend(self) -> None:
        with self._lock:
            self._times.append(time.time())

    def free_at(self, *, urgent: bool) -> float:
        """When the next write may go. Progress and reactions are not urgent, and get half of a minute's."""
        if urgent:
            return self._time_of(self._per_minute) + 60
        half = max(1, self._per_minute // 2)
        return max(self._time_of(half) + 60, self._time_of(self._per_minute * HOURLY_MINUTES) + 3600)

    def _time_of(self, writes_ago: int) -> float:
        with self._lock:
            return self._times[-writes_ago] if len(self._times) >= writes_ago else 0
