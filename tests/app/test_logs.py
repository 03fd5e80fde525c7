import json
import logging

from app.logs import Formatter
from app.settings import ServerSettings

SETTINGS = ServerSettings(
    _env_file=None, github_token="plain-token", broker_url="redis://:broker-word@127.0.0.1"
)


def line(message, as_json):
    record = logging.makeLogRecord({"msg": message, "levelname": "INFO", "job": 7})
    return Formatter(SETTINGS.secrets, as_json).format(record)


def test_a_record_carries_its_job_and_no_secret():
    message = f"plain-token, broker-word, ghs_42_{'a.b-' * 30} and bbr_{'x' * 43}"
    fields = json.loads(line(message, as_json=True))
    assert (fields["job"], fields["message"]) == (7, "[hidden], [hidden], [hidden] and [hidden]")


def test_text_from_outside_cannot_start_a_record():
    assert line("one\rERROR two", as_json=False).endswith(" INFO job=7 one\n  ERROR two")
