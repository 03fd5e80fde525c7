import pytest

from app.bot.reproduction import contradictions
from tests.app.harness import command, row
from workers.model.results import Results


@pytest.mark.parametrize(
    ("old", "new", "contradicts"),
    [
        (row(1.1), row(1.2), False),
        (row(1.1), row(1.0), True),
        (row(1.1), row(0.9), True),
        (row(1.0), row(1.1), True),
        (row(1.1), row(1.0, verdict="unsure", low=0.8, high=1.2), False),
        (row(1.1), row(1.0, verdict="unsure", low=0.97, high=1.03), True),
        (row(0.9), row(1.0, verdict="unsure", low=0.97, high=1.03), True),
        (row(1.0, verdict="unsure"), row(1.1), False),
        (row(1.1), row(1.0, params={"size": "2"}), False),
    ],
)
def test_what_contradicts_a_verdict(old, new, contradicts):
    assert bool(contradictions(Results(rows=[old]), Results(rows=[new]))) == contradicts


def test_only_the_same_commits_on_the_same_pool_can_fail_to_reproduce(server, runner, repo, pull):
    intel = server.runner("intel")

    def reproduced(runner, flags, ratio):
        pull.comment(command(flags))
        runner.take().complete([row(ratio)])
        return "did not reproduce" not in server.reply(pull)

    assert reproduced(runner, "-amd", 1.1)
    assert reproduced(intel, "-intel", 1.0)
    repo.push({"unrelated": ""})
    assert not reproduced(runner, "-amd -budget 60", 1.0)
    assert "was slower (1.10x) and is now same" in server.reply(pull)
    pull.add_commit({"new.py": ""}, "More")
    assert reproduced(runner, "-amd", 0.5)
