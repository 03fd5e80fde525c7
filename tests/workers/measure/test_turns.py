"""The pilot and the turns, against fake processes that share a fake cache."""

from statistics import fmean

import pytest

from workers.measure.driver import Timing
from workers.measure.plan import MS, find_pace, make_plan
from workers.measure.turns import Turns


class Process:
    """After another has run, its first `working_set` calls are five times slower."""

    def __init__(self, history, call_ns, working_set=0, cores=1, every_20th=1):
        self.history, self.call_ns, self.working_set = history, call_ns, working_set
        self.cores, self.every_20th = cores, every_20th
        self.count = self.cold = 0

    def run(self, warm, calls):
        if not self.history or self.history[-1] is not self:
            self.cold = self.working_set
        self.history.append(self)
        self.spend(warm)
        wall = self.spend(calls)
        return Timing(wall, wall * self.cores, wall, 0, 0)

    def spend(self, calls):
        missed = min(calls, self.cold)
        slow = (self.count + calls) // 20 - self.count // 20
        self.cold -= missed
        self.count += calls
        return round(self.call_ns * (calls + 4 * missed + slow * (self.every_20th - 1)))

    def status(self, field):
        return self.cores


def planned(processes, kilobytes=0):
    found = [find_pace(process) for process in processes]
    return make_plan(
        processes, [pace for pace, _ in found], any(parallel for _, parallel in found), kilobytes
    )


def means(turns, processes):
    cycles = turns.cycles(24 * MS, 1500 * MS)
    turns.warm_up(processes, cycles)
    return [fmean(times) for times in turns.take(processes, cycles)]


@pytest.mark.parametrize("call_ns", [1, 1e3, 3e6, 4e9])
def test_times_are_recovered_from_a_nanosecond_to_seconds(call_ns):
    history = []
    processes = [Process(history, call_ns), Process(history, call_ns * 1.5)]
    plan = planned(processes)
    assert plan.paces[0].calls == plan.paces[1].calls
    assert means(Turns(plan, 1), processes) == pytest.approx([call_ns, call_ns * 1.5], rel=1e-4)


def test_each_cycle_gives_everyone_one_turn_in_a_random_order():
    history = []
    processes = [Process(history, 1000) for _ in range(3)]
    turns = Turns(planned(processes[:2]), 1)
    history.clear()
    turns.take(processes, 60)
    orders = {tuple(map(processes.index, history[start : start + 3])) for start in range(0, 180, 3)}
    assert sorted(orders) == [(0, 1, 2), (0, 2, 1), (1, 0, 2), (1, 2, 0), (2, 0, 1), (2, 1, 0)]


def test_evicted_data_is_refilled_before_timing():
    history = []
    processes = [Process(history, 10_000, working_set=200), Process(history, 15_600, working_set=200)]
    plan = planned(processes, kilobytes=4096)
    assert plan.slices > 1
    assert means(Turns(plan, 1), processes) == pytest.approx([10_000, 15_600], rel=0.01)


@pytest.mark.parametrize(("slowdowns", "shortened"), [((1, 1.01, 1), False), ((1, 1.5, 1), True)])
def test_long_turns_are_given_up_when_their_rounds_disagree(slowdowns, shortened):
    history = []
    turns = Turns(planned([Process(history, 10_000, working_set=200) for _ in range(2)], kilobytes=4096), 1)
    for slowdown in slowdowns:
        assert not turns.shorten_if_erratic()
        means(turns, [Process(history, 10_000 * factor, working_set=200) for factor in (1, slowdown)])
    assert turns.shorten_if_erratic() == shortened == (turns.plan.slices == 1)


def test_a_slow_call_in_every_twenty_is_counted_fairly_even_when_calls_are_long():
    history = []
    turns = Turns(planned([Process(history, 5 * MS), Process(history, 5 * MS)]), 1)
    rounds = [
        means(turns, [Process(history, 5 * MS), Process(history, 5 * MS, every_20th=2)]) for _ in range(300)
    ]
    assert fmean(value / base for base, value in rounds) == pytest.approx(1.05, abs=0.003)


def test_one_parallel_side_frees_every_core():
    history = []
    assert planned([Process(history, 1e5), Process(history, 1e5, cores=2)]).parallel
    assert not planned([Process(history, 1e5), Process(history, 1e5)]).parallel


def test_sides_of_very_different_speed_get_their_own_call_counts():
    history = []
    plan = planned([Process(history, 10), Process(history, 20 * MS)])
    assert [pace.calls for pace in plan.paces] == [40_000, 1]


@pytest.mark.parametrize(
    ("timing", "parallel", "expected"),
    [
        (Timing(wall=900, cpu=500, own_cpu=500, waited=400, sleeps=0), False, 500),
        (Timing(wall=900, cpu=100, own_cpu=100, waited=200, sleeps=3), False, 700),
        (Timing(wall=900, cpu=1700, own_cpu=800, waited=50, sleeps=3), True, 900),
    ],
)
def test_waiting_for_a_core_is_left_out_but_sleeping_is_not(timing, parallel, expected):
    assert timing.duration(parallel) == expected


@pytest.mark.parametrize(("busy_turns", "expected", "crowded"), [(30, 10_000, False), (10**9, 50_000, True)])
def test_a_neighbour_that_takes_the_cache_is_waited_out_or_else_reported(busy_turns, expected, crowded):
    class Disturbed(Process):
        def spend(self, calls):
            return super().spend(calls) * (5 if len(self.history) < busy_turns else 1)

    history = []
    turns = Turns(planned([Process(history, 10_000), Process(history, 10_000)], kilobytes=4096), 1)
    history.clear()
    assert means(turns, [Disturbed(history, 10_000), Disturbed(history, 10_000)]) == [expected] * 2
    assert turns.crowding.lasted == crowded


def test_pauses_of_a_benchmarks_own_are_not_blamed_on_a_neighbour():
    class Collecting(Process):
        turns = 0

        def spend(self, calls):
            self.turns += bool(calls)
            return super().spend(calls) * (20 if self.turns % 9 == 8 else 1)

    history = []
    turns = Turns(planned([Process(history, 10_000), Process(history, 10_000)], kilobytes=4096), 1)
    assert min(means(turns, [Collecting(history, 10_000), Collecting(history, 10_000)])) > 15_000
    assert not turns.crowding.lasted


def test_timing_waits_for_a_side_whose_data_is_still_coming_back():
    class Cold(Process):
        def spend(self, calls):
            return super().spend(calls) * (3 if len(self.history) < 30 else 1)

    history = []
    turns = Turns(planned([Process(history, 10_000), Process(history, 10_000)], kilobytes=4096), 1)
    history.clear()
    assert means(turns, [Process(history, 10_000), Cold(history, 10_000)]) == [10_000] * 2
