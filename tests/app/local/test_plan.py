import pytest

from app.bot.grammar.parser import parse_arguments
from app.local.clone import Clone
from app.local.plan import Request, describe_sides, plan_job, split_snippet_file
from tests.repos import Repo
from workers.model.errors import JobError

CONFIG = '[suites.quick]\nrun = "true"\n'


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo", {".benchbot.toml": CONFIG, "src/lib.txt": "0"})


@pytest.fixture
def plan(tmp_path):
    def make(folder, line="", snippet=None, base=None, heads=(), config=None):
        request = Request(
            parse_arguments(line.split()), snippet, config, Clone.around(folder), base, heads, ()
        )
        return plan_job(request, tmp_path / "data")

    return make


def sides(spec):
    return [(arm.name, arm.commit.sha) for arm in spec.arms]


def branch_off(repo):
    """Returns the fork point, main's new tip and the branch's head, which stays checked out."""
    point, tip = repo.git("rev-parse", "HEAD"), repo.commit({"other.txt": "1"})
    repo.git("checkout", "-b", "feature", point)
    return point, tip, repo.commit({"src/lib.txt": "1"})


def test_the_default_base_is_the_merge_base_even_from_a_subfolder(repo, plan):
    point, _, head = branch_off(repo)
    assert sides(plan(repo.path / "src")) == [("Main", point), ("PR", head)]


def test_a_stale_local_main_is_not_the_base(repo, plan):
    repo.git("checkout", "-b", "feature")
    fetched = repo.commit({"other.txt": "1"})
    repo.git("update-ref", "refs/remotes/origin/main", fetched)
    repo.commit({"src/lib.txt": "1"})
    assert sides(plan(repo.path))[0] == ("Main", fetched)


def test_on_main_the_change_is_what_is_not_pushed(repo, plan):
    pushed = repo.git("rev-parse", "HEAD")
    repo.write({"src/lib.txt": "edited"})
    main, edited = sides(plan(repo.path))
    assert main == ("Main", pushed) and edited[1] != pushed
    repo.git("update-ref", "refs/remotes/origin/main", pushed)
    head = repo.commit({})
    assert sides(plan(repo.path)) == [("Main", pushed), ("PR", head)]


def test_a_new_config_is_no_change(repo, plan):
    repo.write({".benchbot.toml": CONFIG + "# new"})
    spec = plan(repo.path)
    assert spec.config.endswith("# new")
    assert describe_sides(spec, Clone.around(repo.path)).startswith("Nothing differs")


def test_named_commits(repo, plan):
    point, tip, head = branch_off(repo)
    assert sides(plan(repo.path, base="main", heads=["HEAD"])) == [("Main", tip), ("PR", head)]
    assert sides(plan(repo.path, base="main..."))[0] == ("Main", point)
    assert sides(plan(repo.path, base="(main...main)~1"))[0] == ("Main", point)
    assert sides(plan(repo.path, "-commit main vs previous")) == [("main~1", point), ("main", tip)]
    last = repo.commit({})
    assert sides(plan(repo.path, "-commits main..feature")) == [(head[:7], head), (last[:7], last)]


def test_a_pull_request_must_be_fetched_first(repo, plan):
    point, _, head = branch_off(repo)
    with pytest.raises(JobError, match="git fetch origin"):
        plan(repo.path, "-pr 7")
    repo.git("update-ref", "refs/pull/7/head", head)
    repo.git("checkout", "main")
    assert sides(plan(repo.path, "-pr 7")) == [("Main", point), ("PR", head)]


@pytest.mark.parametrize("base", ["nowhere", "--all"])
def test_an_unknown_base_is_named(repo, plan, base):
    with pytest.raises(JobError, match=f"no commit, branch or tag {base}"):
        plan(repo.path, base=base)


def test_files_saved_on_windows(repo, plan, tmp_path):
    snippet = tmp_path / "bench.PY"
    snippet.write_text("def bench_a():\n    return 1\n", encoding="utf-8-sig", newline="\r\n")
    (repo.path / ".benchbot.toml").write_text(CONFIG, encoding="utf-8-sig", newline="\r\n")
    spec = plan(repo.path, snippet=snippet)
    assert (spec.snippet.code, spec.config) == ("def bench_a():\n    return 1\n", CONFIG)
    snippet.write_text("def bench_a(): pass", encoding="utf-16")
    with pytest.raises(JobError, match="Save it as UTF-8"):
        plan(repo.path, snippet=snippet)


def test_another_config_takes_the_place_of_the_working_trees(repo, plan, tmp_path):
    (tmp_path / "benchbot.toml").write_text(CONFIG.replace("quick", "other"))
    assert "other" in plan(repo.path, "-suite other", config=tmp_path / "benchbot.toml").config


def test_outside_a_repository_only_a_snippet_runs(plan, tmp_path):
    (tmp_path / "bench.txt").write_text("fn bench_a() {}")
    spec = plan(tmp_path, snippet=tmp_path / "bench.txt")
    assert (spec.snippet.language, [arm.commit for arm in spec.arms]) == ("rust", [None])
    with pytest.raises(JobError, match="Outside a git repository"):
        plan(tmp_path)


def test_the_snippet_file_may_follow_the_flags(tmp_path):
    file = tmp_path / "bench.c"
    file.touch()
    assert split_snippet_file(["--filter", "a", str(file), "-asm"]) == (file, ["--filter", "a", "-asm"])
    assert split_snippet_file(["-suite", "micro"]) == (None, ["-suite", "micro"])
