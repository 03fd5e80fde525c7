"""A loopback server for git's smart HTTP and the LFS batch API, which records what it is asked."""

import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Forge(ThreadingHTTPServer):
    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root = root
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        self.authorizations = []
        self.lfs = {}
        self.redirect_to = None
        self.old_protocol = False
        self.asked = threading.Event()
        self.answering = threading.Event()
        self.answering.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.answering.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A cancelled client hangs up."""


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        forge = self.server
        forge.authorizations.append(self.headers.get("Authorization"))
        forge.asked.set()
        forge.answering.wait()
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path, _, query = self.path.partition("?")
        if forge.redirect_to:
            self.send(302, {"Location": forge.redirect_to + self.path}, b"")
        elif path.endswith("/objects/batch"):
            objects = [self.offer(wanted) for wanted in json.loads(body)["objects"]]
            self.send(
                200,
                {"Content-Type": "application/vnd.git-lfs+json"},
                json.dumps({"objects": objects}).encode(),
            )
        elif path.startswith("/download/"):
            self.send(200, {}, forge.lfs[path.removeprefix("/download/")])
        else:
            self.run_backend(path, query, body)

    do_GET = do_POST = answer  # noqa: N815

    def offer(self, wanted):
        if wanted["oid"] not in self.server.lfs:
            return wanted | {"error": {"code": 404, "message": "No such object"}}
        return wanted | {"actions": {"download": {"href": f"{self.server.url}/download/{wanted['oid']}"}}}

    def run_backend(self, path, query, body):
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": "" if self.server.old_protocol else self.headers.get("Git-Protocol", ""),
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        output = subprocess.run(
            ["git", "http-backend"], env=variables, input=body, capture_output=True
        ).stdout
        head, _, content = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self.send(int(headers.pop("Status", "200")[:3]), headers, content)

    def send(self, status, headers, content):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
