from tests.app.harness import command

CSHARP = "```cs\npublic class B { [Benchmark] public int One() => 1; }\n```"


def test_config_mistakes_are_answered_before_any_job(server, runner, repo, pull):
    suites = '[suites.a]\nrun = "a"\n[suites.b]\nrun = "b"\n'
    for config, flags, cause in (
        ("", "", "Nothing to run"),
        ("biuld = 1", "", "biuld is not a known key"),
        (suites, "", "-suite a, -suite b"),
        (suites, "-suite c", "no suite called c"),
        (suites, "-budget soon", "@benchbot -budget"),
    ):
        repo.push({".benchbot.toml": config})
        pull.comment(f"@benchbot {flags}")
        assert cause in server.reply(pull)
    assert server.jobs == 0
    pull.comment("@benchbot -suite b")
    assert runner.take().spec.options.suite == "b"


def test_csharp_on_an_issue_needs_a_checkout_only_when_the_config_uses_one(runner, repo):
    issue = repo.open_issue()
    for config, flags, shas in (
        ("", "", [False]),
        ("", "--runtimes net8.0 net9.0", [False, False]),
        ('[snippets.csharp]\nhost = "corerun"', "--runtimes net8.0 net9.0", [False, False]),
        ('[snippets.csharp]\nsources = ["*.cs"]', "--runtimes net8.0 net9.0", [True, True]),
    ):
        tip = repo.push({".benchbot.toml": config})
        issue.comment(command(flags, CSHARP))
        assert runner.take().shas == [tip if checked_out else None for checked_out in shas]


def test_a_tracker_measures_its_default_repository(start, forge, repo, pull):
    tracker = forge.create_repo("team/tracker")
    tracker.roles["tracker-only"] = "write"
    server = start(repos="owner/demo", trackers="Team/Tracker=owner/demo")
    runner = server.runner()
    pair, alone = [repo.tip(), pull.head_sha], [repo.tip()]
    for title, flags, shas in (
        ("Test", "-pr 1", pair),
        ("Test", "", alone),
        ("Benchmarks for owner/demo#1 (for @maintainer)", "", pair),
        ("Benchmarks for owner/demo#1", "--runtimes python3.11", alone),
        ("Benchmarks for owner/demo#77", "", alone),
    ):
        issue = tracker.open_issue(command(flags), title=title)
        job = runner.take()
        assert (job.spec.repo, job.shas) == ("owner/demo", shas)
    issue.comment(command("-pr 1"), by="tracker-only")
    assert "write permission" in server.reply(issue)


def test_another_repository_must_be_served_and_never_leaks(start, forge, repo, pull):
    secret = forge.create_repo("owner/secret", private=True)
    secret_pull = secret.open_pull({"a": ""})
    server = start()
    runner = server.runner()
    for flags, by, cause in (
        ("-pr owner/unknown#1", "maintainer", "does not serve"),
        ("-pr 1 -pr owner/secret#1", "maintainer", "one repository"),
        ("-pr owner/secret#1", "stranger", "write permission"),
        ("-pr owner/secret#1", "maintainer", "this thread is public"),
    ):
        pull.comment(command(flags), by=by)
        assert cause in server.reply(pull)
    assert server.jobs == 0

    secret_pull.comment(command("-pr owner/demo#1"))
    assert runner.take().shas == [repo.tip(), pull.head_sha]
    pull.comment("@benchbot queue")
    assert "1 job not listed" in server.reply(pull)
    assert "secret" not in server.reply(pull)


def test_a_repository_whose_owner_is_hidden_counts_as_private(start, forge, pull, monkeypatch):
    forge.create_repo("owner/hidden").open_pull({"a": ""})
    server = start()
    read = server.bot.forge.repository
    hidden = {"owner_visibility": "private"}
    monkeypatch.setattr(
        server.bot.forge,
        "repository",
        lambda name: read(name).model_copy(update=hidden if name == "owner/hidden" else {}),
    )
    pull.comment(command("-pr owner/hidden#1"))
    assert "this thread is public" in server.reply(pull)
