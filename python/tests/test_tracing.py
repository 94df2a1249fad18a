import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry import baggage, context
from opentelemetry.sdk.trace import TracerProvider

from mantlet import AsyncGuard, Guard


@pytest.fixture
def server():
    """A mock that opens sessions, and keeps each request's headers."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.server.requests.append(self.headers)
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(201)
            self.end_headers()
            self.wfile.write(json.dumps({"id": "1"}).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_passes_on_the_active_span_but_no_baggage(server):
    async def open_session():
        await AsyncGuard(server.url).session()

    token = context.attach(baggage.set_baggage("customer", "ines"))
    with TracerProvider().get_tracer("test").start_as_current_span("turn") as span:
        Guard(server.url).session()
        asyncio.run(open_session())
    context.detach(token)
    Guard(server.url).session()
    ids = span.get_span_context()
    parent = f"00-{ids.trace_id:032x}-{ids.span_id:016x}-{ids.trace_flags:02x}"
    assert [each["traceparent"] for each in server.requests] == [parent, parent, None]
    assert not any(each["baggage"] for each in server.requests)


def test_gives_the_digest_of_the_policy(guard, shadow_guard):
    first, second = (each.session().check_action("read_note").policy_digest for each in (guard, shadow_guard))
    assert first.startswith("sha256:") and first != second
