import math

from tests.workers.engine import PullRequest


def test_a_step_that_fails_on_a_full_disk_says_so_whatever_its_program_printed(tmp_path, monkeypatch):
    pull = PullRequest(tmp_path, {"a": "1"}, {"a": "2"}, 'build = "false"\n[suites.all]\nrun = "true"')
    roomy = pull.run().failure
    assert roomy.message.startswith("The build")
    monkeypatch.setattr("workers.model.site.FULL_DISK_BYTES", math.inf)
    full = pull.run().failure
    assert (full.step, full.message) == ("build", f"The runner's disk is full. {roomy.message}")
