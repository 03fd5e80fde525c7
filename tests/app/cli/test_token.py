from typer.testing import CliRunner

from app.cli.token import token
from workers.model import protocol


def test_a_token_works_until_it_is_revoked(server, runner):
    def run(*arguments):
        return CliRunner().invoke(
            token, arguments, env={"BENCHBOT_DATA_DIR": str(server.bot.settings.data_dir)}
        )

    (runner.token,) = run("create", "arm-box").stdout.splitlines()
    assert "already a token called arm-box" in run("create", "arm-box").stderr
    assert "arm-box" in run("list").stdout.splitlines()
    assert runner.post(protocol.HELLO_PATH, runner.hello).status_code == 200
    assert run("revoke", "arm-box").exit_code == 0
    assert runner.post(protocol.HELLO_PATH, runner.hello).status_code == 401
    assert run("revoke", "arm-box").exit_code == 1
