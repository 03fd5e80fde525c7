import pytest

from app.demo.loopback import LoopbackServer
from tests.workers.runner.scripted import ScriptedEngine, ScriptedServer
from workers.runner.client import ServerClient


@pytest.fixture
def server():
    return ScriptedServer()


@pytest.fixture
def engine():
    scripted = ScriptedEngine()
    yield scripted
    scripted.proceed.set()


@pytest.fixture
def client(server):
    listener = LoopbackServer()
    listener.start(server)
    yield ServerClient(listener.url, "token")
    listener.stop()
