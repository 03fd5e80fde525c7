"""The first process of a session. It starts commands on request, so that each pays no sandbox start-up.

It runs as a script, on the standard library alone. Standard input is a socket. A request is JSON with
descriptors attached: one for the answer, then those that become the command's 1, 2 and perhaps 3.
Commands can tamper with this process, so the runner trusts it no more than them.
"""

from __future__ import annotations

import ctypes
import json
import os
import resource
import signal
import socket
import sys
import threading
import time
from contextlib import suppress

# Every session pays for these imports, and typing is the slowest.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_REQUEST_BYTES = 1 << 20
PR_SET_CHILD_SUBREAPER = 36
ADDR_NO_RANDOMIZE = 0x40000


def start(request: dict[str, Any], descriptors: list[int]) -> int:
    os.chdir(request["cwd"])
    # posix_spawnp searches this process's PATH, not the child's.
    os.environ["PATH"] = request["env"]["PATH"]
    actions: list[Any] = [(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)]
    actions += [(os.POSIX_SPAWN_DUP2, source, target) for target, source in enumerate(descriptors, 1)]
    argv = request["argv"]
    restored = (signal.SIGPIPE, signal.SIGXFSZ)
    return os.posix_spawnp(argv[0], argv, request["env"], file_actions=actions, setsigdef=restored)


def report(answer: int, pid: int, started: int, own_peak: int) -> None:
    _, status, usage = os.wait4(pid, 0)
    wall = time.perf_counter_ns() - started
    # A child's peak starts from this process's own, so anything lower is unknown.
    peak = usage.ru_maxrss * 1024 if usage.ru_maxrss > own_peak * 1.1 else None
    cpu = (usage.ru_utime + usage.ru_stime) * 1e9
    code = os.waitstatus_to_exitcode(status)
    send(answer, {"code": code, "wall": wall, "cpu": cpu, "peak": peak, "sleeps": usage.ru_nvcsw})


def send(answer: int, outcome: dict[str, Any]) -> None:
    try:
        os.write(answer, json.dumps(outcome).encode())
    except BrokenPipeError:
        pass
    finally:
        os.close(answer)


def peak_kilobytes() -> int:
    with open("/proc/self/status") as status:  # noqa: PTH123
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))


def confine(ceilings: dict[str, int]) -> None:
    for name, ceiling in ceilings.items():
        kind = getattr(resource, name)
        lowest = min(limit for limit in (ceiling, *resource.getrlimit(kind)) if limit >= 0)
        resource.setrlimit(kind, (lowest, lowest))
    # If the machine runs out of memory all the same, the kernel picks the job and not the runner.
    with suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:  # noqa: PTH123
        score.write("1000")


def main() -> None:
    options = json.loads(sys.argv[1])
    libc = ctypes.CDLL(None)
    # Daemons stay this process's descendants, where the watchdog finds them.
    libc.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    confine(options["ceilings"])
    requests = socket.socket(fileno=0)
    if options["door"]:
        # A socket stays in the network where it was made, whichever process accepts on it.
        with socket.create_server(("127.0.0.1", options["door"])) as door:
            socket.send_fds(requests, [b"door"], [door.fileno()])
    while True:
        message, descriptors, _, _ = socket.recv_fds(requests, MAX_REQUEST_BYTES, 4)
        if not message:
            os.killpg(0, signal.SIGKILL)
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        answer, *streams = descriptors
        request, own_peak = json.loads(message), peak_kilobytes()
        libc.personality(ADDR_NO_RANDOMIZE if request["fixed_addresses"] else 0)
        started = time.perf_counter_ns()
        try:
            pid = start(request, streams)
        except (OSError, ValueError) as error:
            os.write(streams[1], f"Cannot start {request['argv'][0]}: {error}\n".encode())
            send(answer, {"code": 127, "wall": 0, "cpu": 0, "peak": None, "sleeps": 0})
        else:
            waiter = threading.Thread(target=report, args=(answer, pid, started, own_peak), daemon=True)
            try:
                waiter.start()
            except RuntimeError:  # The command has already used up the ceiling on processes.
                waiter.run()
        for stream in streams:
            os.close(stream)


if __name__ == "__main__":
    main()
