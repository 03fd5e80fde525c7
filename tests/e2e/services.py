"""Real outside services on loopback."""

import subprocess
from contextlib import contextmanager, suppress

import redis

from app.demo.forge import wait_until
from app.demo.loopback import free_port


@contextmanager
def running(command, **options):
    process = subprocess.Popen(command, **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def redis_server(port=None):
    port = port or free_port()
    url = f"redis://:password@127.0.0.1:{port}/0"
    options = ["--bind", "127.0.0.1", "--port", str(port), "--requirepass", "password", "--save", ""]
    with running(["redis-server", *options], stdout=subprocess.DEVNULL):
        wait_for_redis(url)
        yield url


def wait_for_redis(url):
    def answers():
        with suppress(redis.ConnectionError), redis.Redis.from_url(url) as client:
            return client.ping()

    wait_until(answers, what="Redis")
