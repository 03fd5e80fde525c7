"""A stand-in for GitHub on loopback, for the demo and the tests.

    with Forge(folder) as forge:                # Forge(folder, app=True) for a GitHub App
        repo = forge.create_repo("owner/demo", {"lib.py": "..."})
        pull = repo.open_pull({"lib.py": "..."})
        ...start a server with the variables in forge.settings()...
        forge.hooks.url = server_url + "/webhook"
        comment = pull.comment("@benchbot -amd")
        reply = pull.wait_for_reply("faster")
        comment.edit("@benchbot -intel")

"maintainer" and "bot" may write to every repository; anyone else may only read the public ones.
"""

from app.demo.forge.repos import Pull, Repo
from app.demo.forge.server import Forge
from app.demo.forge.threads import Comment, Thread, wait_until

__all__ = ["Comment", "Forge", "Pull", "Repo", "Thread", "wait_until"]
