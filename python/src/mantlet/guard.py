import os
import threading
from functools import cache

from .client import Client
from .command import Command, find_command
from .errors import GuardError
from .results import Decision, Mode
from .server import Server
from .session import Session, failed

# An empty session has read nothing untrusted, and so would allow any call.
UNSEEN_CONTENT = "(content that the guard was not shown)"


class Guard:
    """A Mantlet server, for the whole application. Threads may share it.

    It connects to `url`, or else to MANTLET_URL, with `token` or MANTLET_TOKEN. With neither address, or with
    any of `mode`, `config`, `home` and `command`, it starts a server on first use, which ends with this
    process. `timeout` is the seconds that one request may take.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        mode: Mode | None = None,
        config: str | os.PathLike[str] | None = None,
        home: str | os.PathLike[str] | None = None,
        command: Command | None = None,
        timeout: float = 60,
    ) -> None:
        settings = {"mode": mode, "config": config, "home": home}
        self._flags = [f"--{name}={os.fspath(value)}" for name, value in settings.items() if value]
        is_own = bool(self._flags or command)
        if url and is_own:
            raise GuardError("mode, config, home and command are for a new server, so leave out the url.")
        if not timeout > 0:
            raise GuardError("timeout must be a number of seconds above 0.")
        url = url or (None if is_own else os.environ.get("MANTLET_URL"))
        self._client = Client(url, token or os.environ.get("MANTLET_TOKEN"), timeout) if url else None
        self._command, self._timeout = command, timeout
        self._server: Server | None = None
        self._lock = threading.Lock()
        self._is_closed = False

    def session(
        self,
        task: str | None = None,
        *,
        name: str | None = None,
        workspace: str | os.PathLike[str] | None = None,
    ) -> Session:
        """Opens a session for one conversation.

        `task` is the user's first message, `name` a label, and `workspace` the agent's working folder.
        """
        session = Session(self._connect(), name, None if workspace is None else os.fspath(workspace))
        if task is not None:
            session.filter_context("user", task)
        return session

    def check_once(self, task: str, tool: str, args: object = None) -> Decision:
        """Judges a call by the task alone, as if something untrusted had been read. Never raises."""
        try:
            with self.session(task) as session:
                session.filter_context("retrieved", UNSEEN_CONTENT)
                return session.check_action(tool, args)
        except Exception as error:
            return failed(error)

    def close(self) -> None:
        """Ends the server, if this guard started it."""
        with self._lock:
            self._is_closed = True
            if self._server:
                self._server.stop()

    def __enter__(self) -> "Guard":
        self._connect()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _connect(self) -> Client:
        with self._lock:
            if self._is_closed:
                raise GuardError("The guard is closed.")
            # A server that died is replaced for new sessions only. Calls in its old sessions stay held.
            if self._client is None or not self._client.is_up():
                server = self._server = Server(find_command(self._command), self._flags)
                self._client = Client(server.url, server.token, self._timeout, server.is_up)
            return self._client


_lock = threading.Lock()
_shared_guard = cache(Guard)


def shared_guard() -> Guard:
    """One `Guard()` for the process."""
    with _lock:
        return _shared_guard()
