import json

from tests.app.cli.command_line import run


def parse(comment, folder, **variables):
    done = run("parse", stdin=comment, cwd=folder, **variables)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_command_with_a_mistake(tmp_path):
    answer = parse("\ufeff@benchbot –intel -treshold 2\r\n", tmp_path)
    assert (answer["action"], answer["targets"]) == ("run", ["intel"])
    assert answer["errors"] == ["There is no option -treshold. Did you mean -threshold?"]
    assert answer["corrected"] == "@benchbot -intel -threshold 2"


def test_no_command(tmp_path):
    answer = parse("> @benchbot -intel", tmp_path)
    assert (answer["action"], answer["targets"], answer["errors"]) == (None, [], [])


def test_the_name_comes_from_the_environment_and_then_the_env_file(tmp_path):
    (tmp_path / ".env").write_text("BENCHBOT_NAME=EgorBot\n")
    assert parse("@EgorBot help", tmp_path)["action"] == "help"
    assert parse("@EgorBot help", tmp_path, BENCHBOT_NAME="other")["action"] is None
