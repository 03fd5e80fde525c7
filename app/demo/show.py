"""The demo from start to end."""

import secrets
import time
from collections.abc import Callable
from pathlib import Path

from app.demo.example import COMMENT, open_example
from app.demo.fleet import Fleet, Member
from app.demo.forge import Forge, Pull, wait_until
from app.demo.loopback import LoopbackServer
from app.demo.page.routes import thread_page
from app.demo.replies import is_final, results_at, zip_links
from workers.build.sandbox import sandbox_problem

REPLY_SECONDS = 600

Say = Callable[[str], None]


def run_demo(folder: Path, once: bool, say: Say) -> bool:
    """Whether the example was measured. Unless `once`, it serves the page until it is interrupted."""
    if problem := sandbox_problem():
        say(f"No sandbox: {problem}. Snippets will run with your own rights.")
    say("Starting a server, a runner and a stand-in for GitHub, all on 127.0.0.1.")
    with Forge(folder / "forge") as forge:
        pull = open_example(forge)
        # The stand-in has no limit on writes to spare.
        with Fleet(folder, forge.settings() | {"BENCHBOT_PROGRESS_SECONDS": "1"}) as fleet:
            server = fleet.start_server("--with-runner", *(["--no-sandbox"] if problem else []))
            forge.hooks.url = fleet.webhook_url
            links = zip_links(_converse(pull, server, say))
            if not once:
                _serve_page(pull, server, say)
            say("Those links end with this run. Without --once, they stay up beside a page to comment on.")
            return bool(links) and results_at(links[0]).failure is None


def _converse(pull: Pull, server: Member, say: Say) -> str:
    say(f'\nOn the pull request "{pull.title}", a maintainer comments:\n\n{COMMENT}')
    pull.comment(COMMENT)
    shown = ""

    def final_reply() -> str | None:
        nonlocal shown
        server.check_alive()
        for reply in pull.replies[:1]:
            body = reply.body
            if is_final(body):
                return body
            if (status := body.partition("\n")[0].replace("*", "")) != shown:
                say(shown := status)
        return None

    body = wait_until(final_reply, REPLY_SECONDS, "the reply")
    # The last line is the bot's hidden marker.
    visible = body.rpartition("\n")[0].strip()
    say(f"\nbenchbot replies:\n\n{visible}\n")
    return body


def _serve_page(pull: Pull, server: Member, say: Say) -> None:
    listener, token = LoopbackServer(), secrets.token_urlsafe(16)
    listener.start(thread_page(pull, listener.host, token))
    say(f"Post and edit comments at {listener.url}/{token}/\nCtrl-C stops the demo and deletes its files.")
    try:
        while True:
            server.check_alive()
            time.sleep(0.5)
    finally:
        listener.stop()
