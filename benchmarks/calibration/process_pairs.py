"""The strongest baseline: interleaved pairs of fresh processes, one after the other.

It gets benchbot's drivers, clock, layouts, shared addresses, interval and stopping rule, and a run length
tuned for each workload and condition. So it differs only in not taking live turns.
"""

import random
import statistics
import threading
import time
from contextlib import closing, contextmanager
from functools import partial

from benchmarks.calibration.outcome import Outcome
from workers.build.builder import build_side
from workers.build.git.mirror import Mirror, mirror_folder
from workers.build.parallel import in_parallel
from workers.build.workspace import Workspace
from workers.languages.registry import program_builder
from workers.measure import stats
from workers.measure.driver import Driver, Subject
from workers.measure.schedule import Round, measure, new_seed
from workers.measure.stopping import Rule
from workers.measure.verdict import judge
from workers.model.config import parse_config
from workers.model.site import Site
from workers.model.spec import ArmSpec, Commit, JobSpec, Snippet
from workers.recipes import plan_recipes

RULE = Rule(threshold=0.01, alpha=stats.REPORT_ALPHA, budget=30)
RUN_MILLISECONDS = (3, 10, 30)
TUNING_SECONDS = 2


class ProcessPairs:
    def __init__(self):
        self._calls = {}

    def __call__(self, repository, head, scratch):
        with _programs(repository, head, scratch) as programs:
            if repository not in self._calls:
                self._calls[repository] = _tune(programs)
            measured = measure(Sampler(programs, self._calls[repository]), [(0, 1)], RULE)
        estimate = measured.comparisons[0, 1].estimate(RULE.alpha, RULE.threshold)
        interval = (estimate.low, estimate.high) if estimate.bounded else ()
        return Outcome(judge(estimate, RULE.threshold), estimate.ratio, measured.seconds, *interval)


class Sampler:
    def __init__(self, programs, calls):
        self._subjects = [Subject(program, program.functions[0], 0) for program in programs]
        self._calls = calls
        self._seed = new_seed()

    def sample(self, index):
        seed = self._seed + index
        in_parallel(lambda each: each.program.timing_command(each.function, 0, seed), self._subjects)
        times = {}
        for arm in random.sample(range(2), 2):
            with closing(Driver(self._subjects[arm], seed, patience=120)) as driver:
                driver.await_ready()
                times[arm] = driver.run(self._calls // 4, self._calls).duration(False) / self._calls
        return Round([[times[0]], [times[1]]])


def _tune(programs):
    """The number of calls a run that gives the least variance for the time spent."""
    call_ns = Sampler(programs, 100).sample(0).turns[0][0]
    # Whole multiples of 20, so that the slow call is counted fairly.
    choices = {20 * max(1, round(milliseconds * 1e6 / call_ns / 20)) for milliseconds in RUN_MILLISECONDS}
    return min(choices, key=partial(_cost, programs))


def _cost(programs, calls):
    sampler, ratios, started = Sampler(programs, calls), [], time.monotonic()
    while time.monotonic() - started < TUNING_SECONDS or len(ratios) < 5:
        (base,), (value,) = sampler.sample(len(ratios)).turns
        ratios.append(value / base)
    return statistics.variance(ratios) * (time.monotonic() - started) / len(ratios)


@contextmanager
def _programs(repository, head, scratch):
    workload, path = repository.workload, str(repository.path)
    spec = JobSpec(
        repo=path,
        clone_url=path,
        arms=(
            ArmSpec(name="Main", commit=Commit(sha=repository.main)),
            ArmSpec(name="PR", commit=Commit(sha=head)),
        ),
        snippet=Snippet(
            language="c" if workload.native else "python", code=workload.snippet_path.read_text()
        ),
        config=(repository.path / ".benchbot.toml").read_text(),
    )
    site = Site(repository.path.parent / "data")
    with Workspace(site, scratch, lambda *_: None, threading.Event()) as workspace:
        mirror = Mirror(mirror_folder(site.data_dir, path), path)
        shas = [mirror.resolve(arm.commit) for arm in spec.arms]
        recipes = plan_recipes(workspace, mirror, spec, parse_config(spec.config), None, shas)
        sides = [build_side(workspace, mirror, *each) for each in zip(spec.arms, recipes, strict=True)]
        programs = [program_builder(spec.snippet.language)(workspace, side, spec) for side in sides]
        for program in programs:
            program.pair_with(programs)
        yield programs
