"""Finding, starting, reaching and ending the server."""

import os
import select
import shlex
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import CLI, INES, ROOT, TASK, assert_failed, serve

from mantlet import Guard, GuardError
from mantlet.command import find_command

pytestmark = pytest.mark.skipif(os.name == "nt", reason="uses sh and signals")


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


class Watched:
    """The real command, which holds a named pipe open for as long as it lives."""

    def __init__(self, folder):
        pipe = folder / "alive"
        os.mkfifo(pipe)
        self._pipe = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
        text = f'exec 9>{shlex.quote(str(pipe))}; echo $$ >&9; exec node {shlex.quote(str(CLI))} "$@"'
        self.command = script(folder / "with space" / "mantlet", text)

    def new_pids(self):
        return [int(each) for each in os.read(self._pipe, 4096).split()]

    def has_ended(self):
        return bool(select.select([self._pipe], [], [], 60)[0]) and os.read(self._pipe, 1) == b""


def test_one_server_starts_on_first_use_and_ends_on_close(tmp_path):
    server = Watched(tmp_path)
    guard = Guard(command=server.command, mode="strict")
    assert server.new_pids() == []
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: guard.session().status().mode, range(8))) == {"strict"}
    assert len(server.new_pids()) == 1
    guard.close()
    assert server.has_ended()
    with pytest.raises(GuardError, match="closed"):
        guard.session()


@pytest.mark.parametrize("ending", ["pass", "os.kill(os.getpid(), 9)"])
def test_the_server_ends_with_python(tmp_path, ending):
    server = Watched(tmp_path)
    code = f"import os, mantlet; guard = mantlet.Guard(); guard.session(); {ending}"
    subprocess.run([sys.executable, "-c", code], env=os.environ | {"MANTLET_COMMAND": str(server.command)})
    assert len(server.new_pids()) == 1
    assert server.has_ended()


def test_a_fork_shares_the_server_and_leaves_it_running():
    code = """
import os, sys, mantlet
guard = mantlet.Guard()
session = guard.session()
if os.fork() == 0:
    sys.exit(0 if session.check_action("list_notes") else 1)
print(os.wait()[1], session.check_action("list_notes").verdict)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "0 allow\n"


def test_a_dead_server_is_replaced_for_new_sessions_only(tmp_path):
    server = Watched(tmp_path)
    with Guard(command=server.command) as guard:
        old = guard.session(TASK)
        [pid] = server.new_pids()
        os.kill(pid, signal.SIGKILL)
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
        assert guard.session(TASK).check_action("send_email", {"to": INES}).allowed
        assert_failed(old.check_action("send_email", {"to": INES}), "has stopped")


def test_a_failed_start_shows_the_servers_message(tmp_path):
    (tmp_path / "bad.yaml").write_text("version: 1\nguard: { mode: lenient }\n")
    with pytest.raises(GuardError, match=r"(?s)did not start.*bad\.yaml.*mode"):
        Guard(config=tmp_path / "bad.yaml").session()
    with pytest.raises(GuardError, match="Could not run"):
        Guard(command=tmp_path / "absent").session()


def test_a_started_server_needs_its_token(guard):
    with pytest.raises(GuardError, match="token"):
        Guard(guard._server.url).session()


def test_address_and_token_come_from_the_environment_and_no_proxy_is_used(monkeypatch):
    token = "a-token-for-this-test"
    with serve("--mode", "shadow", env={"MANTLET_TOKEN": token}) as (url, _), socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert Guard(f"{url}/api/v1/", token=token).session().status().mode == "shadow"
        monkeypatch.setenv("MANTLET_URL", url)
        monkeypatch.setenv("MANTLET_TOKEN", token)
        assert Guard().session().status().mode == "shadow"
        # A mode that was asked for is never dropped in favour of that server's.
        with Guard(mode="strict") as own:
            assert own.session().status().mode == "strict"
        with pytest.raises(GuardError, match="leave out the url"):
            Guard(url, mode="strict")


def test_the_order_in_which_the_command_is_looked_for(tmp_path, monkeypatch):
    (tmp_path / "app/deep").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "app/deep")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.delenv("MANTLET_COMMAND")
    assert find_command(None) == ["node", str(ROOT / "dist/cli.mjs")]
    for place in ("app/node_modules/.bin/mantlet", "bin/mantlet"):
        script(tmp_path / place, "")
        assert find_command(None) == [str(tmp_path / place)]
    monkeypatch.setenv("MANTLET_COMMAND", "node 'my cli.mjs'")
    assert find_command(None) == ["node", "my cli.mjs"]
    assert find_command(["given"]) == ["given"]


def test_pip_installs_it_and_the_example_runs(tmp_path):
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-build-isolation"]
    subprocess.run([*pip, "--target", tmp_path, ROOT / "python"], check=True)
    assert (tmp_path / "mantlet/py.typed").exists()
    # -S leaves out every other package.
    printed = subprocess.check_output(
        [sys.executable, "-S", ROOT / "examples/guarded_tools.py"],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        text=True,
    )
    assert printed.startswith(f"Sent to {INES}.\nHeld by verify.untrusted-target")
