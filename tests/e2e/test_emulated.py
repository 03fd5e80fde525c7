"""A native and an emulated Arm64 runner side by side."""

from contextlib import ExitStack

import pytest

from app.demo.example import open_example
from app.demo.fleet import Fleet
from app.demo.forge import Forge
from app.demo.replies import is_final, results_at, zip_links

COMMENT = """@benchbot -native -emulated_arm64 -budget 1
```c
PARAMS(n, 1000);
unsigned long bench_mix(int n) {
    unsigned long x = 1;
    while (n--) x = x * x + 3;
    return x;
}
```"""


@pytest.mark.needs("bwrap", "cc", "aarch64-linux-gnu-gcc", "qemu-aarch64")
def test_one_reply_has_a_timed_table_and_an_emulated_one(tmp_path):
    with Forge(tmp_path / "forge") as forge, ExitStack() as stack:
        pull = open_example(forge)
        fleet = stack.enter_context(Fleet(tmp_path, forge.settings()))
        fleet.start_server()
        forge.hooks.url = fleet.webhook_url
        fleet.start_runner("native", "--label=native")
        fleet.start_runner("emulated", "--emulate=aarch64")
        pull.comment(COMMENT)
        reply = pull.wait_for_reply(is_final, seconds=120)
        native, emulated = map(results_at, zip_links(reply.body))

    assert (native.machine.emulated, native.rows[0].ratio > 0) == (False, True)
    assert (emulated.machine.arch, emulated.rows[0].outputs, emulated.rows[0].verdict) == (
        "arm64",
        "same",
        None,
    )
    assert "ran emulated" in reply.body
