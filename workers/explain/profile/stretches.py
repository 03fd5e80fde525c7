"""Samples each arm in longer and longer stretches, until it is clear which functions moved."""

import math
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from tempfile import NamedTemporaryFile

from workers.build.parallel import in_parallel
from workers.explain.profile.moved import resolved
from workers.explain.profile.sampler import Sampler
from workers.model.results import Row

# The samples of the short stretches, after which it may stop. The last stretch takes what time is left.
SHORT_STRETCHES = (800, 3000)

# By the arm's position.
Samplers = Mapping[int, Sampler]


def sample_arms(new_samplers: Callable[[], Samplers], rows: Mapping[int, Row], longest: float) -> Samplers:
    """`rows` compare arms with the first."""
    samplers = new_samplers()
    compared = bool(rows) and {0, *rows} == set(samplers)
    one_call = max((max(row.base or 0, row.value or 0) / 1e9 for row in rows.values()), default=math.inf)
    for count in SHORT_STRETCHES if compared else ():
        seconds = count / samplers[0].top_rate
        if not one_call < seconds < longest - samplers[0].done.seconds:
            continue
        _stretch(samplers, dict.fromkeys(samplers, seconds), short=True)
        if not all(sampler.steady for sampler in samplers.values()):
            # Keeping only the steady stretches would favour the calls that are in them.
            samplers = new_samplers()
            break
        if all(_resolved(samplers[0], samplers[arm], row) for arm, row in rows.items()):
            return samplers
    left = {arm: longest - each.done.seconds for arm, each in samplers.items() if each.done.seconds < longest}
    _stretch(samplers, left, short=False)
    return samplers


def _resolved(base: Sampler, other: Sampler, row: Row) -> bool:
    return resolved(base.samples, other.samples, row, other.done.per_call / base.done.per_call)


def _stretch(samplers: Samplers, seconds: Mapping[int, float], short: bool) -> None:
    """Profilers start together and are read together. Arms work in turn, so that they share no cache."""
    with ExitStack() as files:
        recordings = {
            arm: files.enter_context(NamedTemporaryFile(dir=samplers[arm].workspace.scratch))
            for arm in seconds
        }
        with ExitStack() as profilers:
            watches = {
                arm: profilers.enter_context(samplers[arm].stretch(short, recordings[arm])) for arm in seconds
            }
            worked = {arm: watch(seconds[arm]) for arm, watch in watches.items()}
        in_parallel(lambda arm: samplers[arm].read(recordings[arm], worked[arm]), worked)
    for arm, work in worked.items():
        samplers[arm].done += work
