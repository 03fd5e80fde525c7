"""Takes commands through faults, and checks that each ends in exactly one final reply.

    python -m benchmarks.faults [--commands 500] [--faults 112] [--seed 1] [--sqlite]

The seed fixes the commands, the faults and their order, though not the instant at which each strikes.
Full disks are left out where a tmpfs cannot be mounted. Exits with 1 when a check fails.
"""

import argparse
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import cycle, islice
from pathlib import Path
from random import Random

from app.demo.forge import wait_until
from benchmarks.faults.audit import BAD, GOOD, Asked, count_leaks, gauge
from benchmarks.faults.kinds import MissedError, Saboteur
from benchmarks.faults.rig import Rig

# So that faults find commands at every step, and not all in the queue.
MAX_UNANSWERED = 16
FAULTS_AT_ONCE = 3
STUCK_SECONDS = 120


def ask(rig: Rig, random: Random) -> Asked:
    suite = random.choices(["quick", "broken", "slow"], [93, 6, 1])[0]
    pull = "-pr 1" if suite == "quick" and random.random() < 0.1 else ""
    thread = random.choice(rig.repos).open_issue()
    return Asked(thread.comment(f"@benchbot -suite {suite} -budget 0.1 {pull}"), suite)


def run(rig: Rig, commands: int, faults: int, random: Random) -> bool:
    saboteur, began = Saboteur(rig), time.time()
    kinds = list(islice(cycle(saboteur.kinds), faults))
    random.shuffle(kinds)
    asked: list[Asked] = []
    strikes: list[tuple[str, Future[object]]] = []

    def unanswered() -> int:
        time.sleep(0.05)
        return sum(not each.answered for each in asked)

    def ready() -> bool:
        return unanswered() < MAX_UNANSWERED and sum(not each.done() for _, each in strikes) < FAULTS_AT_ONCE

    with suppress(TimeoutError), ThreadPoolExecutor(FAULTS_AT_ONCE) as pool:
        while len(asked) < commands:
            wait_until(ready, STUCK_SECONDS)
            # The last few commands start no fault, and give the last faults something to strike.
            while len(strikes) < min(faults, faults * (len(asked) + 1) / max(1, commands - 3)):
                kind = kinds[len(strikes)]
                strikes.append((kind, pool.submit(saboteur.kinds[kind], Random(random.random()))))
            asked.append(ask(rig, random))
            if len(asked) % 50 == 0:
                print(f"{len(asked)} commands after {time.time() - began:.0f} s", file=sys.stderr)
    struck: Counter[str] = Counter()
    for kind, strike in strikes:
        with suppress(MissedError):
            strike.result()
            struck[kind] += 1
    with suppress(TimeoutError):
        wait_until(lambda: not unanswered() and not gauge(rig, "benchbot_waiting"), STUCK_SECONDS)
    for service in (rig.server, *rig.runners):
        service.check_alive()
    print(f"{len(asked)} commands and {struck.total()} faults in {time.time() - began:.0f} s")
    print_table("Fault", dict(sorted(struck.items())))
    return report(rig, asked, saboteur) and len(asked) == commands


def report(rig: Rig, asked: list[Asked], saboteur: Saboteur) -> bool:
    outcomes = [each.outcome(saboteur.full_spans) for each in asked]
    problems = {name: outcomes.count(name) for name in BAD} | {
        "jobs more or fewer than commands": abs(int(gauge(rig, "benchbot_jobs")) - len(asked)),
        "jobs, webhooks or replies left waiting": int(gauge(rig, "benchbot_waiting")),
        "logs, replies or files with a secret": count_leaks(rig, asked),
    }
    print_table("Outcome", {name: outcomes.count(name) for name in GOOD} | problems)
    for each, outcome in [pair for pair in zip(asked, outcomes, strict=True) if pair[1] in BAD][:5]:
        print(f"\n{outcome}: {each.comment.body}", *(reply.body for reply in each.replies), sep="\n")
    return not any(problems.values())


def print_table(heading: str, counts: dict[str, int]) -> None:
    print(
        f"\n| {heading} | Count |\n|---|--:|", *(f"| {name} | {n} |" for name, n in counts.items()), sep="\n"
    )


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--commands", type=int, default=500)
    parser.add_argument("--faults", type=int, default=112)
    parser.add_argument("--runners", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--sqlite", action="store_true", help="in place of PostgreSQL")
    parser.add_argument("--logs", type=Path, help="a new folder in which to leave the processes' logs")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        folder = arguments.logs or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        rig = Rig(folder.resolve(), stack, arguments.runners, not arguments.sqlite)
        sandbox = "on" if rig.sandboxed else "off"
        database = "SQLite" if arguments.sqlite else "PostgreSQL"
        print(f"Seed {arguments.seed}; {database}; {arguments.runners} runners; sandbox {sandbox}")
        return int(not run(rig, arguments.commands, arguments.faults, Random(arguments.seed)))


if __name__ == "__main__":
    sys.exit(main())
