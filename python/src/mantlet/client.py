"""One request to the guard API. `http.client` follows no redirect and reads no proxy variable."""

import json
import socket
import ssl
import sys
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any, TypeVar
from urllib.parse import SplitResult, urlsplit

from .errors import GuardError

T = TypeVar("T")


def _refusal(status: int, body: bytes) -> GuardError:
    try:
        said = json.loads(body)["error"]
        error = GuardError(f"The Mantlet server refused: {said['message']:.500}")
        error.code = said.get("code")
        return error
    except (ValueError, LookupError, TypeError, RecursionError):
        return GuardError(f"The Mantlet server answered with status {status}.")


def _trace_context() -> dict[str, str]:
    """The active span's `traceparent` and `tracestate`. Baggage may hold users' data, so it is left out."""
    headers: dict[str, str] = {}
    # No span can be active unless the application has imported OpenTelemetry.
    if "opentelemetry.trace" in sys.modules:
        from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

        TraceContextTextMapPropagator().inject(headers)
    return headers


def _split(url: str) -> SplitResult:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname:
            return parts
    raise GuardError("The server's URL is not valid. Give one such as http://127.0.0.1:7411.")


class Client:
    """Has a connection for each request, so threads and forks share nothing and nothing is sent twice."""

    def __init__(
        self, url: str, token: str | None, timeout: float, is_up: Callable[[], bool] = lambda: True
    ) -> None:
        parts = _split(url)
        if token and not (token.isascii() and token.isprintable()):
            raise GuardError("The token has a line break, or another character that a header cannot hold.")
        self.is_up = is_up
        self._address = parts.netloc.rpartition("@")[2]
        self._base = parts.path.rstrip("/").removesuffix("/api/v1") + "/api/v1"
        self._tls = ssl.create_default_context() if parts.scheme == "https" else None
        self._timeout = timeout
        self._headers = {"Content-Type": "application/json", "Connection": "close"}
        if token:
            self._headers["Authorization"] = f"Bearer {token}"

    def request(self, method: str, path: str, read: Callable[[Any], T], body: object = None) -> T:
        """Raises nothing but `GuardError`."""
        # Another program may have taken the port since.
        if not self.is_up():
            raise GuardError("The Mantlet server has stopped.")
        try:
            payload = None if body is None else json.dumps(body, allow_nan=False).encode()
        except (TypeError, ValueError, RecursionError) as error:
            raise GuardError("The request cannot be written as JSON.") from error
        try:
            status, reply = self._exchange(method, self._base + path, payload)
        except TimeoutError as error:
            raise GuardError(f"The Mantlet server did not answer in {self._timeout:g} s.") from error
        except (OSError, HTTPException, ValueError) as error:
            why = getattr(error, "strerror", None) or type(error).__name__
            raise GuardError(f"The Mantlet server at {self._address} did not answer: {why}.") from error
        if not 200 <= status < 300:
            raise _refusal(status, reply)
        try:
            return read(None if status == 204 else json.loads(reply))
        except Exception as error:
            raise GuardError("The Mantlet server's answer could not be understood.") from error

    def _exchange(self, method: str, path: str, payload: bytes | None) -> tuple[int, bytes]:
        connection = (
            HTTPSConnection(self._address, timeout=self._timeout, context=self._tls)
            if self._tls
            else HTTPConnection(self._address, timeout=self._timeout)
        )
        with closing(connection):
            connection.connect()
            link, is_late = connection.sock, threading.Event()

            def give_up() -> None:
                is_late.set()
                with suppress(OSError):
                    link.shutdown(socket.SHUT_RDWR)

            # The socket's own timeout starts again with every byte.
            deadline = threading.Timer(self._timeout, give_up)
            deadline.daemon = True
            deadline.start()
            try:
                # A server that refuses a large body stops reading it, and says why.
                with suppress(ConnectionError):
                    connection.request(method, path, payload, self._headers | _trace_context())
                with connection.getresponse() as response:
                    return response.status, response.read()
            finally:
                deadline.cancel()
                if is_late.is_set():
                    raise TimeoutError
