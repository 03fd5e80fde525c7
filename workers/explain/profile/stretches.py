"""Samples each arm in longer and longer stretches, until it is clear which functions moved."""

import math
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import NamedTemporaryFile

from workers.build.parallel import in_parallel
from workers.explain.profile.moved import resolved
from workers.explain.profile.sampler import Sampler
from workers.explain.profile.workload import Work
from workers.model.results import Row

# The samples of the stretches after which it may stop. The last stretch takes what time is left.
EARLY_SAMPLES = (800, 3000)


def sample_arms(
    samplers: Mapping[int, Sampler], rows: Mapping[int, Row], longest: float, folder: Path
) -> dict[int, Work]:
    """What each arm did meanwhile. All are by the arm's position; `rows` compare arms with the first."""
    done = dict.fromkeys(samplers, Work())
    rate = next(iter(samplers.values())).top_rate
    compared = bool(rows) and {0, *rows} == set(samplers)
    early = [count / rate for count in EARLY_SAMPLES if compared and count / rate < longest]
    one_call = max((max(row.base or 0, row.value or 0) / 1e9 for row in rows.values()), default=math.inf)
    for wanted in (*early, longest):
        left = {arm: longest - work.seconds for arm, work in done.items() if work.seconds < longest}
        seconds = {arm: min(wanted, each) for arm, each in left.items()}
        for arm, work in _stretch(samplers, seconds, one_call, folder).items():
            done[arm] += work
        if compared and all(
            resolved(samplers[0].samples, samplers[arm].samples, row, done[arm].per_call / done[0].per_call)
            for arm, row in rows.items()
        ):
            break
    return done


def _stretch(
    samplers: Mapping[int, Sampler], seconds: Mapping[int, float], one_call: float, folder: Path
) -> dict[int, Work]:
    """Profilers start together and are read together. Arms work in turn, so that they share no cache."""
    with ExitStack() as files:
        recordings = {arm: files.enter_context(NamedTemporaryFile(dir=folder)) for arm in seconds}
        with ExitStack() as profilers:
            watches = {
                arm: profilers.enter_context(samplers[arm].stretch(max(each, one_call), recordings[arm]))
                for arm, each in seconds.items()
            }
            worked = {arm: watch(seconds[arm]) for arm, watch in watches.items()}
        in_parallel(lambda arm: samplers[arm].read(recordings[arm], worked[arm]), worked)
    return worked
