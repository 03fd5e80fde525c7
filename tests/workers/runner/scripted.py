"""A runner API and an engine that do what a test tells them."""

import io
import threading
import zipfile
from collections import defaultdict

from starlette.requests import Request
from starlette.responses import Response

from workers.model.errors import JobCancelledError
from workers.model.protocol import Claim, Finish, Heartbeat, Orders, Welcome
from workers.model.results import LOG_FILE, RESULTS_FILE, Results
from workers.model.spec import ArmSpec, JobSpec

QUEUE = "benchbot.pool"


class ScriptedServer:
    def __init__(self):
        # By the last word of the path: statuses to answer before behaving, and the bodies that arrived.
        self.statuses = defaultdict(list)
        self.bodies = defaultdict(list)
        self.claimed = []
        self.cancel = False

    @property
    def finishes(self):
        return [Finish.model_validate_json(body) for body in self.bodies["finish"]]

    @property
    def heartbeats(self):
        return [Heartbeat.model_validate_json(body) for body in self.bodies["heartbeat"]]

    @property
    def archive(self):
        return zipfile.ZipFile(io.BytesIO(self.bodies["artifact"][-1]))

    async def __call__(self, scope, receive, send):
        *_, job, verb = scope["path"].split("/")
        self.bodies[verb].append(await Request(scope, receive).body())
        spec = JobSpec(repo="owner/demo", clone_url="", arms=(ArmSpec(name="Main"),))
        answer = {
            "hello": Welcome(pool="pool", queue=QUEUE, hello_seconds=0.1),
            "claim": Claim(
                spec=spec,
                heartbeat_seconds=0.02,
                lease_seconds=60,
                max_artifact_bytes=1 << 20,
                git_token="read",
            ),
            "heartbeat": Orders(cancel=self.cancel),
        }.get(verb)
        if self.statuses[verb]:
            response = Response("As scripted", self.statuses[verb].pop(0))
        else:
            self.claimed += [job] * (verb == "claim")
            response = Response(answer.model_dump_json()) if answer else Response(status_code=204)
        await response(scope, receive, send)


class ScriptedEngine:
    """Builds until `proceed` is set."""

    def __init__(self):
        self.started = threading.Event()
        self.proceed = threading.Event()
        self.error = None

    def __call__(self, spec, site, out, progress, cancel):
        self.site = site
        (out / LOG_FILE).parent.mkdir()
        (out / LOG_FILE).write_text("Compiling\n")
        progress("build", "Main")
        self.started.set()
        while not self.proceed.wait(0.01):
            if cancel.is_set():
                raise JobCancelledError
        if self.error:
            raise self.error
        (out / RESULTS_FILE).write_text(Results().model_dump_json())
        return Results()
