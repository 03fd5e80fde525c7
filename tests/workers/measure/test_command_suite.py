from tests.workers.engine import PullRequest, by_name


def test_a_command_is_built_and_timed_on_each_side(tmp_path):
    config = 'build = "cp delay built"\n[suites.nap]\nrun = "touch scratch; sleep $(cat built)"\n'
    pull = PullRequest(tmp_path, {"delay": "0.001"}, {"delay": "0.15"}, config)
    row = by_name(pull.run(budget_seconds=30))["nap"]
    assert row.verdict == "slower"
    assert min(row.samples) >= 0.15e9
    assert not list((tmp_path / "data/builds").rglob("scratch"))


def test_a_second_run_builds_nothing(tmp_path):
    pull = PullRequest(
        tmp_path, {"a": "1"}, {"a": "2"}, 'build = "echo building"\n[suites.s]\nrun = "true"\n'
    )
    pull.run()
    assert pull.log.count("] building") == 2
    assert by_name(pull.run())
    assert "building" not in pull.log


def test_the_prs_benchmark_paths_run_on_both_sides_but_stay_out_of_the_bases_cache(tmp_path):
    config = (
        '[suites.s]\nrun = "sh bench/run.sh"\npaths = ["bench/"]\n[suites.own]\nrun = "sh bench/run.sh"\n'
    )
    main = {"bench/run.sh": "echo old $(cat lib)", "lib": "main"}
    pull = PullRequest(tmp_path, main, {"bench/run.sh": "echo new $(cat lib)", "lib": "pr"}, config)
    pull.run(suite="s")
    assert "[Main] new main" in pull.log
    pull.run(suite="own")
    assert "[Main] old main" in pull.log


def test_a_failing_build_names_the_step_the_side_and_the_error(tmp_path):
    broken = "seq 100; echo 'x.c:3: error: boom'; seq 100; exit 2"
    pull = PullRequest(
        tmp_path, {"b.sh": ""}, {"b.sh": broken}, 'build = "sh b.sh"\n[suites.s]\nrun = "true"\n'
    )
    results = pull.run()
    assert (results.failure.step, results.failure.message) == (
        "build",
        "The build exited with status 2 on PR.",
    )
    assert results.failure.excerpt.splitlines()[:3] == ["99", "100", "x.c:3: error: boom"]
    assert [arm.sha for arm in results.arms] == [pull.base, pull.head]


def test_a_failing_command_is_a_failure_and_not_a_fast_time(tmp_path):
    pull = PullRequest(tmp_path, {"r.sh": ""}, {"r.sh": "echo no; exit 1"}, '[suites.s]\nrun = "sh r.sh"\n')
    results = pull.run()
    assert (results.failure.step, results.failure.excerpt, results.rows) == ("measure", "no", ())


def test_a_build_can_describe_its_commit(tmp_path):
    pull = PullRequest(
        tmp_path, {"a": "1"}, {"a": "2"}, 'build = "git describe --tags"\n[suites.s]\nrun = "true"\n'
    )
    pull.repo.git("tag", "v1.2", pull.base)
    assert by_name(pull.run())
    assert "[PR] v1.2-1-g" in pull.log
