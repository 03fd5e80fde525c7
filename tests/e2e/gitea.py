"""A real Gitea on loopback, with one repository."""

import base64
import os
import pwd
import shutil
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from app.demo.forge import wait_until
from app.demo.loopback import free_port
from tests.e2e.services import running

REPO = "owner/wordlist"
CONFIG = """
RUN_USER = {user}
[database]
DB_TYPE = sqlite3
PATH = {folder}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[security]
INSTALL_LOCK = true
[webhook]
ALLOWED_HOST_LIST = loopback
DELIVER_TIMEOUT = 30
[cron.update_checker]
ENABLED = false
"""


class Gitea:
    def __init__(self, api_url, tokens):
        self.api_url = api_url
        self.tokens = tokens

    def call(self, user, method, path, **fields):
        # The site's administrator can act as anyone.
        headers = {"Authorization": f"token {self.tokens['owner']}", "Sudo": user}
        response = httpx.request(
            method, self.api_url + path, json=fields or None, headers=headers, trust_env=False, timeout=60
        )
        assert response.is_success, response.text
        return response.json() if response.content else None

    def repo(self, user, method, path, **fields):
        return self.call(user, method, f"/repos/{REPO}{path}", **fields)

    def write(self, path, text, **fields):
        content = base64.b64encode(text.encode()).decode()
        return self.repo(
            "maintainer", "PUT" if "sha" in fields else "POST", f"/contents/{path}", content=content, **fields
        )

    def replies(self, number):
        comments = self.repo("owner", "GET", f"/issues/{number}/comments")
        return [comment["body"] for comment in comments if comment["user"]["login"] == "bot"]

    def is_up(self):
        with suppress(httpx.TransportError):
            return self.call("owner", "GET", "/version")

    def populate(self):
        for user in ("maintainer", "stranger"):
            account = {"username": user, "email": f"{user}@example.invalid", "password": "not-used-at-all"}
            self.call("owner", "POST", "/admin/users", **account, must_change_password=False)
        self.call("owner", "POST", "/user/repos", name="wordlist", auto_init=True, default_branch="main")
        # Gitea tells others' permissions only to a repository's administrators.
        for user, permission in {"bot": "admin", "maintainer": "write"}.items():
            self.repo("owner", "PUT", f"/collaborators/{user}", permission=permission)


@contextmanager
def gitea_server():
    # Gitea refuses to run as root.
    account = pwd.getpwuid(os.getuid()) if os.getuid() else pwd.getpwnam("nobody")
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "app.ini")
        config.write_text(CONFIG.format(user=account.pw_name, folder=folder, port=port))
        for path in (folder, config):
            shutil.chown(path, account.pw_uid)
        command = [shutil.which("gitea"), "--work-path", folder, "--config", str(config)]
        environment = {"HOME": folder, "USER": account.pw_name, "PATH": os.environ["PATH"]}
        options = {"cwd": folder, "env": environment, "user": account.pw_uid}

        def create_user(name, *flags):
            identity = [f"--username={name}", f"--email={name}@example.invalid", "--random-password"]
            token = ["--access-token", "--access-token-scopes=all", "--must-change-password=false"]
            arguments = ["admin", "user", "create", *identity, *token, *flags]
            output = subprocess.check_output([*command, *arguments], text=True, **options)
            return output.partition("successfully created... ")[2].split()[0]

        subprocess.check_output([*command, "migrate"], **options)
        tokens = {"owner": create_user("owner", "--admin"), "bot": create_user("bot")}
        gitea = Gitea(f"http://127.0.0.1:{port}/api/v1", tokens)
        with running([*command, "web"], stdout=subprocess.DEVNULL, **options):
            wait_until(gitea.is_up, what="Gitea")
            gitea.populate()
            yield gitea
