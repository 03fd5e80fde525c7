"""The server under load, with 100,000 past jobs stored: webhooks, pages, a large artifact, and idling.

    python -m benchmarks.load [--jobs 100000] [--seconds 60] [--megabytes 1024]

Everything is on loopback. Every delivery is a maintainer's command, which the server stores and starts
to work through against the GitHub stand-in. Exits with 1 when a figure misses its target.
"""

import argparse
import os
import secrets
import sys
import tempfile
import threading
import time
import zipfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

import httpx
import psutil
from sqlalchemy import func, insert, select

from app.demo.fleet import Fleet
from app.demo.forge import Forge, Pull, wait_until
from app.settings import ServerSettings
from app.store.database import Database
from app.store.tables import Delivery, Job, Request, Run
from app.store.tokens import issue_token
from benchmarks.load_sender import send_deliveries
from workers.build.sandbox import sandbox_problem
from workers.machine import detect_machine
from workers.model.protocol import Claimant, Finish, Hello
from workers.model.results import RESULTS_FILE, Arm, Results, Row
from workers.runner.client import ServerClient

RATE = 200
MEGABYTE = 1 << 20
COMMAND = "@benchbot\n```python\ndef bench_one():\n    return 1\n```"
HELLO = Hello(labels=("load",), machine=detect_machine(None))


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    # The value must stay below this.
    limit: float


def database_with_past_jobs(data_dir: Path, count: int) -> Database:
    database = Database(ServerSettings(_env_file=None, data_dir=data_dir, database_url=""))
    then = time.time() - 3600
    report = "| Benchmark | Main | PR |\n|---|--:|--:|\n" + "| parse | 61.5 ns | 59.7 ns |\n" * 30
    ids, repo = range(1, count + 1), "owner/demo"
    run = {"kind": "jobs", "requester": "maintainer", "repo": repo, "listed": True, "asked_at": then}
    job: dict[str, object] = {
        "target": "",
        "state": "done",
        "headline": "**PR is faster**.",
        "report": report,
    }
    job |= {"started_at": then, "finished_at": then + 30, "pool": "past"}
    with database.write() as session:
        for table, rows in (
            (Delivery, [{"guid": f"past-{n}", "thread": "", "event": "", "handled": True} for n in ids]),
            (Request, [{"repo": repo, "number": n % 5000, "source": f"comment/{n}", "url": ""} for n in ids]),
            (Run, [run | {"request_id": n} for n in ids]),
            (Job, [job | {"run_id": n} for n in ids]),
        ):
            session.execute(insert(table), rows)
    return database


def measure_artifact(fleet: Fleet, database: Database, pull: Pull, archive: Path) -> Iterator[Figure]:
    with database.write() as session:
        client = ServerClient(fleet.url, issue_token(session, "load"))
    claimant = Claimant(pool=client.hello(HELLO).pool, lease=secrets.token_hex(16))
    pull.comment(COMMAND)

    def called() -> Job | None:
        with database.read() as session:
            return session.scalar(select(Job).where(Job.state == "queued", Job.sent_at > 0))

    job = wait_until(called)
    client.claim(job.id, claimant)
    server, done = psutil.Process(fleet.members[0].process.pid), threading.Event()
    sizes = [server.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.01):
            sizes.append(server.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    client.upload(job.id, claimant.lease, archive)
    client.finish(job.id, claimant.lease, Finish())
    copy = archive.with_name("copy.zip")
    with (
        httpx.stream("GET", f"{fleet.url}/artifacts/{job.link}.zip", trust_env=False, timeout=60) as response,
        copy.open("wb") as file,
    ):
        file.writelines(response.raise_for_status().iter_bytes())
    done.set()
    if _checksum(copy) != _checksum(archive):
        sys.exit("The artifact came back changed.")
    size = archive.stat().st_size // MEGABYTE
    yield Figure(
        f"Server's growth while {size:,} MB go up and down, MB", (max(sizes) - sizes[0]) / MEGABYTE, 100
    )


def write_archive(path: Path, megabytes: int) -> Path:
    results = Results(arms=(Arm(name="Main"),), rows=(Row(name="one", arm="Main", value=1.0),))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(RESULTS_FILE, results.model_dump_json())
        with archive.open("large.bin", "w", force_zip64=True) as file:
            for _ in range(megabytes):
                file.write(os.urandom(MEGABYTE))
    return path


def _checksum(path: Path) -> int | None:
    """None when the content does not match its own checksum."""
    with zipfile.ZipFile(path) as archive:
        return None if archive.testzip() else archive.getinfo("large.bin").CRC


def measure_webhooks(fleet: Fleet, database: Database, forge: Forge, seconds: int) -> Iterator[Figure]:
    payload = next(each.payload for each in forge.hooks.deliveries if each.event == "issue_comment")
    # A process of its own, so that the stand-in's work is not in the timings.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        sending = pool.submit(send_deliveries, fleet.url, forge.hooks.secret, payload, RATE, seconds)
        latencies = sorted(sending.result())
    with database.read() as session:
        stored = session.scalar(select(func.count()).where(Delivery.guid.startswith("load-"))) or 0
    name = f"{len(latencies):,} webhooks at {RATE} a second"
    yield Figure(f"{name}: median, ms", 1000 * latencies[len(latencies) // 2], 100)
    yield Figure(f"{name}: p99, ms", 1000 * latencies[int(len(latencies) * 0.99)], 100)
    yield Figure(
        f"{name}: refused or not stored", max(len(latencies) - stored, latencies.count(float("inf"))), 1
    )


def measure_pages(fleet: Fleet, database: Database) -> Iterator[Figure]:
    with database.read() as session:
        link = session.scalar(select(Job.link).where(Job.state == "done").order_by(Job.id).limit(1))
    with httpx.Client(base_url=fleet.url, trust_env=False) as client:
        for name, path in (("Queue page", "/"), ("Job page", f"/jobs/{link}"), ("/metrics", "/metrics")):
            times = [client.get(path).raise_for_status().elapsed.total_seconds() for _ in range(20)]
            yield Figure(f"{name}, during that backlog: worst of 20, ms", 1000 * max(times), 200)


def measure_idling(fleet: Fleet, seconds: int) -> Iterator[Figure]:
    server = psutil.Process(
        fleet.start_server("--with-runner", *["--no-sandbox"] * bool(sandbox_problem())).process.pid
    )
    time.sleep(5)
    processes = [server, *server.children(recursive=True)]
    before = sum(sum(process.cpu_times()[:2]) for process in processes)
    time.sleep(seconds)
    used = sum(sum(process.cpu_times()[:2]) for process in processes) - before
    yield Figure("Idle server and runner: % of a core", 100 * used / seconds, 1)
    yield Figure(
        "Idle server and runner: MB", sum(each.memory_info().rss for each in processes) / MEGABYTE, 400
    )


def measure(folder: Path, forge: Forge, jobs: int, seconds: int, megabytes: int) -> Iterator[Figure]:
    pull = forge.create_repo("owner/demo").open_pull({"change.txt": ""})
    database_with_past_jobs(folder / "idle/data", jobs)
    with Fleet(folder / "idle", forge.settings()) as fleet:
        yield from measure_idling(fleet, seconds)
    database = database_with_past_jobs(folder / "busy/data", jobs)
    archive = write_archive(folder / "large.zip", megabytes)
    with Fleet(folder / "busy", forge.settings() | {"BENCHBOT_LEASE_SECONDS": "600"}) as fleet:
        fleet.start_server()
        forge.hooks.url = fleet.webhook_url
        yield from measure_artifact(fleet, database, pull, archive)
        yield from measure_webhooks(fleet, database, forge, seconds)
        yield from measure_pages(fleet, database)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--jobs", type=int, default=100_000)
    parser.add_argument("--seconds", type=int, default=60, help="of idling, and again of webhooks")
    parser.add_argument("--megabytes", type=int, default=1024)
    arguments = parser.parse_args()
    machine, missed = HELLO.machine, False
    print(f"{machine.cpu}, {machine.cores} cores; SQLite with {arguments.jobs:,} past jobs\n")
    print("| Figure | Measured | Must be under |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder, Forge(Path(folder, "forge")) as forge:
        for figure in measure(Path(folder), forge, arguments.jobs, arguments.seconds, arguments.megabytes):
            print(f"| {figure.name} | {round(figure.value, 2):g} | {figure.limit} |", flush=True)
            missed |= figure.value >= figure.limit
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
