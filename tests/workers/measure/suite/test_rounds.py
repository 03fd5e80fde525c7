"""Scheduling, with a simulated tool and clock."""

import random
from collections import Counter

import pytest

from workers.formats.series import series
from workers.measure.stats import row_alpha
from workers.measure.stopping import Rule
from workers.measure.suite.command_line import CommandLine
from workers.measure.suite.rounds import Rounds
from workers.measure.suite.runs import Run
from workers.measure.suite.tally import Tally
from workers.measure.suite.tools import TOOLS

CHANGES = {"b7": 1.03, "b90": 0.95, "b150": 1.2}


class Simulation:
    """Most benchmarks vary by 0.5% from run to run, and one in twenty by 2%."""

    def __init__(self, run="./bench {filter}", count=200, selects=lambda flags: flags, budget=30):
        self.names = [f"b{number}" for number in range(count)]
        self.now, self.calls = 0.0, []
        self._noise, self._selects = random.Random(1), selects
        random.seed(1)
        rule = Rule(0.01, row_alpha(count), budget)
        command = CommandLine(run, TOOLS["csv"])
        self.rounds = Rounds(
            command, self.run, lambda _: None, lambda _: None, 2, rule, clock=lambda: self.now
        )

    def run(self, arm, flags, index=0):
        names = self._selects(flags) if flags else self.names
        found = {}
        for name in names:
            mean = 100 * (CHANGES.get(name, 1) if arm else 1)
            item = series(
                name, {}, "ns", [[mean * self._noise.gauss(1, 0.02 if int(name[1:]) % 20 == 1 else 0.005)]]
            )
            found[item.key] = item
        seconds = 0.004 * (1 + len(names))
        self.now += seconds
        self.calls.append((index, arm, tuple(names)))
        return Run(found, seconds)

    def verdicts(self, cap=1e9, attempts=1):
        first = [self.run(arm, []) for arm in (0, 1)]
        tallies = [Tally([item], [run.series for run in first]) for item in first[0].series.values()]
        self.rounds.measure(tallies, first, attempts, cap)
        rows = (row for tally in tallies for row in tally.rows(["Main", "PR"], self.rounds.rule, None))
        return {row.name: row.verdict for row in rows}


def test_three_changes_in_200_rows_are_found_in_under_half_the_time_of_equal_rounds():
    simulation = Simulation()
    verdicts = simulation.verdicts()
    changed = {name: verdict for name, verdict in verdicts.items() if verdict != "same"}
    assert changed == {"b7": "slower", "b90": "faster", "b150": "slower"}
    runs = Counter(name for _, _, names in simulation.calls for name in names)
    equal_rounds = max(runs.values()) * 0.004 * 201
    assert simulation.now < equal_rounds / 2


def test_arms_take_turns_in_random_order_with_a_control_every_fourth_round():
    simulation = Simulation("./bench", count=2)
    simulation.verdicts()
    arms = [[arm for at, arm, _ in simulation.calls[2:] if at == index] for index in range(8)]
    assert [turns.count(0) / turns.count(1) for turns in arms] == [2, 1, 1, 1] * 2
    assert {turns[0] for turns in arms} == {0, 1}


@pytest.mark.parametrize(
    "selects",
    [lambda _: [f"b{number}" for number in range(8)], lambda flags: [name for name in flags if name != "b7"]],
    ids=["ignores its filter", "spells one name differently"],
)
def test_a_filter_that_does_not_work_is_given_up(selects):
    simulation = Simulation(count=8, selects=selects, budget=5)
    assert simulation.verdicts()["b7"] == "slower"
    assert not simulation.rounds.filtering


def test_the_cap_is_shared_among_attempts():
    simulation = Simulation(count=20)
    simulation.verdicts(cap=2, attempts=2)
    assert simulation.rounds.out_of_time and 2 < simulation.now < 2.3
