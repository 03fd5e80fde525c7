import pytest

from tests.app.harness import command, next_second


@pytest.fixture
def measure(runner):
    def measure(thread, flags=""):
        thread.comment(command(flags))
        return runner.take()

    return measure


def names(job):
    return [arm.name for arm in job.spec.arms]


def scopes(job):
    return [arm.scope for arm in job.spec.arms]


def test_the_base_is_where_the_pr_branched_even_if_main_moved_and_conflicts(measure, repo, pull):
    branched = repo.tip()
    repo.push({"lib.py": "conflicting\n"})
    job = measure(pull)
    assert (names(job), job.shas) == (["Main", "PR"], [branched, pull.head_sha])
    assert scopes(job) == ["base", "pr-1"]


def test_a_stale_base_sha_is_not_used(measure, repo, pull):
    newer = repo.push({"other.py": ""})
    pull.head_sha = repo.bare.merge(pull.head_sha, newer, "merge", "Merge main")
    assert pull.base_sha != newer
    assert measure(pull).shas == [newer, pull.head_sha]


def test_a_release_branch_gives_the_base_and_its_tip_the_config(measure, repo):
    branched = repo.push({"version": "1"}, "release/1.0")
    pull = repo.open_pull({".benchbot.toml": 'build = "from the PR"'}, base="release/1.0")
    repo.push({".benchbot.toml": 'build = "from main"'})
    repo.push({".benchbot.toml": '\ufeffbuild = "from the release"'}, "release/1.0")
    job = measure(pull)
    assert (names(job), job.shas) == (["release/1.0", "PR"], [branched, pull.head_sha])
    assert job.spec.config == 'build = "from the release"'


def test_a_fork_is_pinned_at_the_command_and_fetched_from_the_base_repository(server, runner, forge, repo):
    pull = repo.open_pull({"lib.py": "theirs\n"}, by="stranger", fork=True)
    reviewed = pull.head_sha
    next_second()
    pull.comment(command())
    server.settle()
    pull.add_commit({"lib.py": "unreviewed\n"}, "More")
    job = runner.take()
    assert job.shas == [repo.tip(), reviewed]
    assert job.spec.clone_url == forge.clone_url(repo)
    assert "refs/pull/1/head" in job.spec.arms[1].commit.refs
    pull.delete_fork()
    next_second()
    pull.comment(command())
    assert runner.take().shas[1] == pull.head_sha


def test_a_merged_pr_compares_what_landed_with_what_it_landed_on(measure, repo):
    for method, commits in (("merge", 3), ("squash", 3), ("rebase", 3), ("rebase", 1)):
        pull = repo.open_pull({f"{method}{commits}": ""}, title="Change")
        for number in range(commits - 1):
            pull.add_commit({f"{method}-{number}": ""}, "Change")
        landed_on = repo.push({"moved": f"{method}{commits}"}, message="Change")
        landed = pull.merge(method)
        repo.push({"later": landed})
        job = measure(pull)
        assert (method, job.shas, scopes(job)) == (method, [landed_on, landed], ["base", "base"])


def test_an_issue_measures_the_default_branch_or_the_prs_that_it_names(server, measure, forge, repo, pull):
    second = repo.open_pull({"b": ""})
    issue = repo.open_issue()
    alone = measure(issue)
    assert (names(alone), alone.shas) == (["Main"], [repo.tip()])
    both = measure(issue, f"-pr 2 -pr {forge.url}/owner/demo/pull/1")
    assert (names(both), both.shas) == (
        ["Main", "PR 2", "PR 1"],
        [repo.tip(), second.head_sha, pull.head_sha],
    )
    assert "compared with the base of PR 2" in server.reply(issue)


def test_commits_keep_their_order_and_only_branches_share_the_bases_builds(measure, repo, pull):
    first, second, third = (repo.push({"n": str(number)}) for number in range(3))
    job = measure(pull, f"-commits {second[:8]},main~2,PR_1,main")
    assert names(job) == [second[:7], "main~2", "PR 1", "main"]
    assert job.shas == [second, first, pull.head_sha, third]
    assert scopes(job) == [f"commit-{second}", "base", "pr-1", "base"]
    assert measure(pull, f"-commit {second} vs previous").shas == [first, second]
    assert measure(pull, "-commits main -pr 1").shas == [third, pull.head_sha]


def test_a_range_gives_its_last_ten_commits(server, measure, repo, pull):
    start = repo.tip()
    shas = [repo.push({"n": str(number)}) for number in range(12)]
    assert measure(pull, "-commits main~3..main~1").shas == shas[-3:-1]
    assert measure(pull, f"-commits {start}..main").shas == shas[-10:]
    assert "holds 12 commits, of which the last 10" in server.reply(pull)


def test_what_does_not_exist_is_answered_before_any_job(server, runner, repo, pull):
    issue = repo.open_issue()
    for flags, cause in (
        (f"-pr {issue.number}", "has no pull request 2"),
        ("-commits main,nowhere", "has no commit, branch or tag `nowhere`"),
        ("-commits main..main", "holds no commit"),
        ("-commits main~5..main", "has no commit, branch or tag `main~5`"),
    ):
        pull.comment(command(flags))
        assert cause in server.reply(pull)
    assert server.jobs == 0
