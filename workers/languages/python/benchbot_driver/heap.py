"""Moves the objects that a process will make, differently for each seed."""

from __future__ import annotations

SMALL_OBJECT_SIZES = range(0, 480, 16)


def scatter_heap(seed: int) -> list[bytes]:
    """Without this, an edit shifts later objects within cache lines, alike in every process."""
    held = []
    for size in (*SMALL_OBJECT_SIZES, 600, 2000):
        seed = (seed * 6364136223846793005 + 1442695040888963407) % 2**64
        held += [bytes(size + 2) for _ in range((seed >> 40) % (4096 // (size + 48) + 2))]
    # Never touched, so it costs no memory, but it moves later arenas and extension modules.
    return [*held, bytes(4096 * (64 + (seed >> 40) % 509))]
