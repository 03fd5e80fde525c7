import pytest

from tests.app.harness import command


@pytest.mark.parametrize("forge", ["app"], indirect=True)
def test_an_app_answers_and_outlives_its_installation_token(server, runner, forge, pull):
    pull.comment(command())
    job = runner.take()
    assert job.claim.git_token is None
    server.settle()
    forge.credentials.expire_installation_tokens()
    job.complete()
    assert "faster" in server.reply(pull)
    assert [reply.author for reply in pull.replies] == ["benchbot[bot]"]


@pytest.mark.parametrize("forge", ["app"], indirect=True)
def test_an_apps_claim_carries_a_read_only_token_for_that_private_repository(start, forge):
    secret = forge.create_repo("owner/secret", private=True)
    runner = start().runner()
    secret.open_issue(command())
    caller = forge.credentials.callers[runner.take().claim.git_token]
    assert (caller.repos, caller.permissions) == (("owner/secret",), {"metadata": "read", "contents": "read"})


def test_a_personal_token_never_leaves_the_server(start, forge):
    secret = forge.create_repo("owner/secret", private=True)
    runner = start().runner()
    secret.open_issue(command())
    claim = runner.take().claim
    assert claim.git_token is None
    assert forge.token not in claim.model_dump_json()


@pytest.mark.parametrize("forge", ["app"], indirect=True)
def test_an_app_that_was_installed_again_needs_no_restart(start, forge, monkeypatch):
    forge.credentials.installation_token_seconds = 10  # so short that each call renews it
    client = start().bot.forge
    assert client.may_write("owner/demo", "maintainer")
    for module in ("payloads", "api_accounts"):
        monkeypatch.setattr(f"app.demo.forge.{module}.account_id", lambda login: 99)
    assert client.may_write("owner/demo", "maintainer")
