"""A launcher or a snippet that answers with nonsense."""

import threading

import pytest

from workers.build import session, workspace
from workers.job import run_job
from workers.model.site import Site
from workers.model.spec import ArmSpec, JobSpec, Snippet

pytestmark = pytest.mark.needs("bwrap")

TAMPERED = """
import os, socket
requests = socket.socket(fileno=0)
while descriptors := socket.recv_fds(requests, 1 << 20, 4)[1]:
    os.write(descriptors[0], {answer!r})
    for descriptor in descriptors:
        os.close(descriptor)
"""


@pytest.mark.parametrize(
    "answer",
    [
        b"",
        b"\xff\x00",
        b"[" * 50_000,
        b'{"code": 0}',
        b'{"code": -999, "wall": 1, "cpu": 1, "peak": null}',
        b'{"code": 0, "wall": NaN, "cpu": 1, "peak": null}',
        b'{"code": 0, "wall": -1, "cpu": 1, "peak": "much"}',
    ],
    ids=range(7),
)
def test_a_tampered_launcher_fails_the_job(tmp_path, monkeypatch, answer):
    launcher = tmp_path / "launcher.py"
    launcher.write_text(TAMPERED.format(answer=answer))
    for module in (session, workspace):
        monkeypatch.setattr(module, "LAUNCHER", launcher)
    snippet = Snippet(language="python", code="def bench_nothing(): pass")
    spec = JobSpec(repo="owner/name", clone_url=str(tmp_path), arms=(ArmSpec(name="PR"),), snippet=snippet)
    results = run_job(spec, Site(tmp_path / "data"), tmp_path / "out", print, threading.Event())
    assert "ended unexpectedly: a command ended without a readable status" in results.failure.message


@pytest.mark.parametrize("act", ["os.write(3, b'\\xff nonsense\\n')", "os.kill(os.getppid(), 9)"])
def test_a_snippet_that_meddles_is_not_measured(machine, act):
    code = f"import os\ndef bench_meddle():\n    {act}\n"
    results = machine.run(snippet=Snippet(language="python", code=code))
    assert results.failure or not any(row.value for row in results.rows)
