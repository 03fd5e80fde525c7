"""How long a maintainer waits: from a comment to its acknowledgement, and to its final table.

    python benchmarks/latency.py [--runs N] [--broker-url URL]

A real server and runner, answer the GitHub stand-in on loopback, so GitHub's own delays and rate limits
are not in the figures. Exits with 1 when a median misses its target.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

from app.demo.example import open_example
from app.demo.fleet import Fleet
from app.demo.forge import Forge, Pull, wait_until
from app.demo.replies import is_final, results_at, zip_links
from workers.build.sandbox import sandbox_problem
from workers.machine import detect_machine

COMMENT = """@benchbot
```python
from wordlist import unique

WORDS = [str(number) for number in range(100)]

def bench_unique():
    return unique(WORDS)
```"""

ACKNOWLEDGED = "comment to acknowledgement"
FINISHED = "comment to final table"
OTHER = "neither building nor measuring"
TARGET_SECONDS = {ACKNOWLEDGED: 1, FINISHED: 10, OTHER: 2}


def time_one_comment(pull: Pull) -> dict[str, float]:
    comment = pull.comment(COMMENT)
    reply = pull.wait_for_reply(after=comment)
    wait_until(lambda: comment.reactions, what="the reaction")
    # Both the reaction and the first reply are there by now.
    acknowledged = time.time() - comment.created_at
    while not is_final(reply.body):
        time.sleep(0.25)
    links = zip_links(reply.body)
    if not links or (results := results_at(links[0])).failure:
        sys.exit(f"The comment was not measured:\n{reply.body}")
    finished = reply.updated_at - comment.created_at
    working = results.seconds["build"] + results.seconds["measure"]
    return {ACKNOWLEDGED: acknowledged, FINISHED: finished, OTHER: finished - working}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--runs", type=int, default=10, help="comments to time, after one that warms the caches"
    )
    parser.add_argument("--broker-url", default="", help="a Redis URL; by default there is no broker")
    arguments = parser.parse_args()
    unsandboxed = ["--no-sandbox"] if sandbox_problem() else []

    with tempfile.TemporaryDirectory() as folder, Forge(Path(folder, "forge")) as forge:
        pull = open_example(forge)
        # Comments back to back would soon wait for the allowance of writes that GitHub's limits call for.
        settings = {"BENCHBOT_BROKER_URL": arguments.broker_url, "BENCHBOT_WRITES_PER_MINUTE": "10000"}
        with Fleet(Path(folder), forge.settings() | settings) as fleet:
            fleet.start_server("--with-runner", *unsandboxed)
            forge.hooks.url = fleet.webhook_url
            cold, *warm = [time_one_comment(pull) for _ in range(arguments.runs + 1)]

    machine = detect_machine(None)
    setup = f"{'Redis' if arguments.broker_url else 'no broker'}; sandbox {'off' if unsandboxed else 'on'}"
    print(f"{machine.cpu}, {machine.cores} cores, {machine.os}; {setup}\n")
    print(f"| Seconds | Cold | Warm, median of {len(warm)} | Warm, worst | Target |\n|---|--:|--:|--:|--:|")
    missed = False
    for name, target in TARGET_SECONDS.items():
        values = [run[name] for run in warm]
        median = statistics.median(values)
        missed |= median > target
        print(f"| {name} | {cold[name]:.2f} | {median:.2f} | {max(values):.2f} | {target} |")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
