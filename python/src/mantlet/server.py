"""A server that this process starts and stops."""

import json
import logging
import os
import secrets
import subprocess
import threading
import weakref
from collections import deque
from queue import Empty, SimpleQueue
from typing import IO

from .errors import GuardError

log = logging.getLogger("mantlet")

# Loading a classifier can take a while.
START_SECONDS = 120
STOP_SECONDS = 10
HELD = ("mantlet: Held ", "mantlet: Would have held ")


def _stop(process: "subprocess.Popen[bytes]", owner: int) -> None:
    # A fork that exits must leave its parent's server running.
    if os.getpid() != owner:
        return
    if process.stdin:
        process.stdin.close()
    # A fork may hold the pipe open. On Windows this would kill it before it has stored its decisions.
    if os.name != "nt":
        process.terminate()
    try:
        process.wait(STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def _read_url(output: IO[bytes], urls: "SimpleQueue[str | None]") -> None:
    with output:
        for line in output:
            try:
                urls.put(str(json.loads(line)["url"]))
            except (ValueError, LookupError, TypeError):
                continue  # A wrapper's banner.
    urls.put(None)


def _read_log(output: IO[bytes], last: deque[str], is_ready: threading.Event) -> None:
    with output:
        for line in output:
            last.append(line.decode(errors="replace").rstrip())
            if is_ready.is_set():
                # The caller already has each decision.
                log.log(logging.INFO if last[-1].startswith(HELD) else logging.WARNING, "%s", last[-1])


class Server:
    """The server exits when its standard input closes, which happens however this process dies."""

    def __init__(self, command: list[str], flags: list[str]) -> None:
        self.token = secrets.token_hex(32)
        serve = ["serve", "--host", "127.0.0.1", "--port", "0", "--json", "--until-stdin-closes"]
        try:
            process = self._process = subprocess.Popen(
                [*command, *serve, *flags],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env={**os.environ, "MANTLET_TOKEN": self.token, "MANTLET_LOG_FORMAT": "text"},
                # Ctrl-C in a prompt or a notebook must not end the sessions.
                start_new_session=True,
            )
        except OSError as error:
            raise GuardError(
                f"Could not run {command[0]}: {error.strerror}. Mantlet needs Node.js and its own command."
            ) from error
        self._owner = os.getpid()
        self.stop = weakref.finalize(self, _stop, process, self._owner)

        urls: SimpleQueue[str | None] = SimpleQueue()
        last: deque[str] = deque(maxlen=40)
        is_ready = threading.Event()
        logger = threading.Thread(target=_read_log, args=(process.stderr, last, is_ready), daemon=True)
        logger.start()
        threading.Thread(target=_read_url, args=(process.stdout, urls), daemon=True).start()
        try:
            url = urls.get(timeout=START_SECONDS)
        except Empty:
            url = None
        if url is None:
            self.stop()
            logger.join(STOP_SECONDS)
            said = "\n".join(last) or f"it ended with status {process.returncode}, and gave no address."
            raise GuardError(f"The Mantlet server did not start: {said}")
        is_ready.set()
        self.url = url

    def is_up(self) -> bool:
        # A forked process cannot poll its parent's child.
        return os.getpid() != self._owner or self._process.poll() is None
