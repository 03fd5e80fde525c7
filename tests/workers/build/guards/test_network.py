"""Only listeners of the test's own are ever addressed."""

import pytest

from tests.workers.build.guards.jobs import shell_snippet, step

pytestmark = pytest.mark.needs("bwrap", "curl")


def fetch(host, path, *flags):
    return f"curl -s -m 10 -o /dev/null {' '.join(flags)} http://{host}/{path}"


def test_nothing_has_the_network_by_default(machine, listen):
    server = listen()
    script = fetch(server.host, "x") + "; echo curl gave $?"
    results = machine.run(step("setup", script) + step("build", script), shell_snippet(script))
    assert machine.log.count("[PR] curl gave 7") == 2
    assert "curl gave 7" in results.failure.excerpt
    assert server.heard == []


@pytest.mark.needs("tinyproxy")
def test_setup_reaches_the_allowed_hosts_alone(machine, listen):
    allowed, other = listen(), listen()
    setup = [
        fetch(allowed.host, "plain"),
        fetch(allowed.host, "tunnel", "--proxytunnel"),
        fetch(allowed.host, "direct", "--noproxy '*'"),
        fetch(other.host, "plain"),
        fetch(other.host, "tunnel", "--proxytunnel"),
        fetch(other.host, "direct", "--noproxy '*'"),
        fetch(other.host, f"http://{allowed.host}/"),
        fetch(other.host, "named", f"-H 'Host: {allowed.host}'"),
        fetch(other.host, "", f"--request-target http://{allowed.host}@{other.host}/"),
        fetch("127.0.0.1:3128", "bare", "--noproxy '*'", f"-H 'Host: {other.host}'"),
        "true",
    ]
    build = fetch(allowed.host, "build", "--proxy 127.0.0.1:3128") + "; true"
    config = "network = true\n" + step("setup", "\n".join(setup)) + step("build", build)
    assert machine.run(config, allow_network=True, setup_hosts=(allowed.host,)).failure is None
    assert (allowed.heard, other.heard) == (["/plain", "/tunnel"], [])
    assert f"[proxy] Refused {other.host}." in machine.log


@pytest.mark.needs("tinyproxy")
def test_an_empty_list_allows_nothing(own_machine, listen):
    server = listen()
    config = "network = true\n" + step("setup", fetch(server.host, "x", "--fail"))
    assert own_machine.run(config, allow_network=True, setup_hosts=()).failure.step == "setup"
    assert server.heard == []


def test_ones_own_code_keeps_the_open_network(own_machine, listen):
    server = listen()
    config = "network = true\n" + step("setup", fetch(server.host, "x"))
    assert "--allow-network" in own_machine.run(config).failure.message
    assert own_machine.run(config, allow_network=True).failure is None
    assert server.heard == ["/x"]
