import subprocess

import pytest
from github import Auth, GithubException, GithubIntegration

from app.demo.forge.auth import APP_ID, app_private_key


def integration(forge, app_id=APP_ID):
    auth = Auth.AppAuth(app_id, app_private_key().decode())
    return GithubIntegration(
        base_url=forge.api_url, auth=auth, seconds_between_requests=0, seconds_between_writes=0
    )


def mint(forge, **narrowing):
    app = integration(forge)
    path = f"/app/installations/{app.get_repo_installation('owner', 'secret').id}/access_tokens"
    return app.requester.requestJsonAndCheck("POST", path, input=narrowing)[1]["token"]


@pytest.fixture
def secret(forge):
    repo = forge.create_repo("owner/secret", private=True)
    repo.open_pull({"lib.py": ""})
    return repo


def test_an_installation_token_works_until_it_expires(forge, secret, connect):
    issue = connect(mint(forge)).get_repo(secret.name).get_issue(1)
    assert issue.create_comment("Hello").user.login == "benchbot[bot]"
    forge.credentials.expire_installation_tokens()
    with pytest.raises(GithubException, match="Bad credentials"):
        issue.create_comment("Too late")


def test_a_narrowed_token_reaches_no_further(forge, secret, connect):
    forge.create_repo("owner/other", private=True)
    client = connect(mint(forge, repositories=["secret"], permissions={"contents": "read"}))
    assert client.get_repo(secret.name).get_branch("main").commit.sha == secret.tip()
    with pytest.raises(GithubException, match="not accessible by integration"):
        client.get_repo(secret.name).get_issue(1)
    with pytest.raises(GithubException, match="404"):
        client.get_repo("owner/other")
    with pytest.raises(GithubException, match="not granted"):
        mint(forge, permissions={"contents": "write"})


def test_another_apps_jwt_and_a_missing_installation_are_refused(forge, secret):
    with pytest.raises(GithubException, match="401"):
        integration(forge, APP_ID + 1).get_repo_installation("owner", "secret")
    secret.app_installed = False
    with pytest.raises(GithubException, match="404"):
        mint(forge)


def test_git_fetches_a_private_repository_only_with_a_token(forge, secret, tmp_path):
    def git(*arguments):
        command = ["git", "-c", "credential.helper=", "-c", "core.askPass=true", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    git("init")
    url = forge.clone_url(secret)
    assert "Authentication failed" in git("fetch", url, "refs/pull/1/head").stderr
    git("fetch", url.replace("//", f"//x-access-token:{mint(forge)}@"), "refs/pull/1/head")
    assert git("rev-parse", "FETCH_HEAD").stdout.strip() == secret.pulls[0].head_sha
