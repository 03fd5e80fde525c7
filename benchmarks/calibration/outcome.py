"""What one tool said about one pull request."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Outcome:
    verdict: str
    ratio: float
    # Spent measuring; building the sides is left out for every tool, but relinking is not.
    seconds: float
    low: float | None = None
    high: float | None = None


def direction(ratio, significant):
    """A peer's verdict, held to the same 1% threshold as benchbot's."""
    if not significant or abs(ratio - 1) <= 0.01:
        return "same"
    return "slower" if ratio > 1 else "faster"
