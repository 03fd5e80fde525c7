"""What a build and a snippet can see and change."""

import base64
import subprocess
import threading

import pytest

from app.demo.forge import Forge
from tests.workers.build.guards.jobs import SECRET, shell_snippet, step
from workers.build.sandbox import Access
from workers.build.workspace import Workspace
from workers.model.errors import JobError
from workers.model.site import Site

pytestmark = pytest.mark.needs("bwrap")


def test_secrets_and_other_jobs_are_out_of_sight(machine):
    tools = machine.folder
    for name in (".env", "app.pem", "data/outgoing/job.log", "data/builds/other/file"):
        (tools / name).parent.mkdir(parents=True, exist_ok=True)
        (tools / name).write_text(SECRET)
    (tools / "public").write_text("a toolchain's file")
    tools.chmod(0o755)
    files = f"{tools}/.env {tools}/app.pem {tools}/data/outgoing/* {tools}/data/builds/other/*"
    script = f"(env; cat /proc/*/environ {files}) | grep -a harmless; cat {tools}/public"
    # Even a toolchain folder that holds the secrets does not give them away.
    results = machine.run(step("build", script), shell_snippet(script), toolchains=(tools,))
    assert "[PR] a toolchain's file" in machine.log
    assert "a toolchain's file" in results.failure.excerpt
    assert SECRET.encode() not in machine.artifacts()


def test_the_home_folder_is_out_of_sight_and_the_mirror_holds_no_credential(machine, tmp_path):
    (machine.folder / ".git-credentials").write_text(SECRET)
    with Forge(tmp_path) as forge:
        pull = forge.create_repo("owner/name", private=True).open_pull({"side": "pr"})
        machine.clone_url = forge.clone_url(pull.repo)
        listing = ["git", "ls-remote", machine.clone_url.replace("//", f"//x:{forge.token}@"), "HEAD"]
        machine.head = subprocess.check_output(listing, text=True).split()[0]
        script = f"cat {machine.folder}/.git-credentials; git rev-parse HEAD; env"
        assert machine.run(step("build", script), git_token=forge.token).failure is None
    assert f"[PR] {machine.head}" in machine.log
    stored = b"".join(path.read_bytes() for path in machine.data.rglob("*") if path.is_file())
    header = base64.b64encode(f"x-access-token:{forge.token}".encode())
    for secret in (SECRET.encode(), forge.token.encode(), header):
        assert secret not in stored + machine.artifacts()


def test_a_pr_changes_neither_the_base_nor_what_is_shared(machine):
    spoil = f"""grep -q pr side || exit 0
for folder in {machine.data}/builds/* {machine.data}/builds/*/tree {machine.data}/mirrors/*.git /usr; do
    touch $folder/spoilt && echo wrote in $folder
done 2>/dev/null; true"""
    late = spoil.replace("grep -q pr side || exit 0", "echo trying").replace("spoilt", "late")
    assert "trying" in machine.run(step("build", spoil), shell_snippet(late), both=True).failure.excerpt
    (spoilt,) = machine.data.rglob("spoilt")
    assert (spoilt.parent / "side").read_text() == "pr"
    assert not list(machine.data.rglob("late"))


def test_links_bring_no_host_file_into_the_artifacts(machine):
    private = machine.folder / "private"
    private.mkdir()
    (private / "new.json").write_text(SECRET)
    (private / "program").write_bytes(b"\x7fELF" + SECRET.encode())
    (private / "program").chmod(0o755)
    before = {path: path.lstat().st_uid for path in private.iterdir()}
    links = (
        f"ln -s {private} folder; ln -s {private}/program program; ln -s {private}/new.json pyproject.toml"
    )
    run = f"mkdir {{out}}; echo mine > {{out}}/own; ln -s {private} {private}/* {{out}}; mkfifo {{out}}/pipe"
    run += "; echo x > {out}/shut; chmod 0 {out}/shut"
    suite = f"[suites.one]\nrun = '{run}'\nformat = 'google-benchmark'\n"
    machine.run(step("build", links) + suite, None, options={"keep": True})
    assert [path.read_text() for path in machine.out.rglob("own")] == ["mine\n"]
    assert SECRET.encode() not in machine.artifacts()
    assert machine.user or before == {path: path.lstat().st_uid for path in private.iterdir()}


def test_a_link_is_never_mounted_and_a_name_stays_in_the_artifacts(tmp_path):
    with Workspace(Site(tmp_path / "data"), tmp_path / "out", print, threading.Event()) as workspace:
        folder = workspace.folder("built")
        (folder / "link").symlink_to(tmp_path)
        (folder / "file").touch()
        with pytest.raises(JobError, match="link lies behind a symbolic link on PR"):
            workspace.session("PR", Access(read=(folder / "link",)), None, {})
        assert workspace.publish(folder, "file", "raw/file")
        assert not workspace.publish(folder, "file", "raw/../../file")
