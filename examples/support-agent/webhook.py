"""Verifies each webhook, and adds a line to held.txt. A real receiver would tell the person on duty."""

import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from standardwebhooks import Webhook, WebhookVerificationError

verifier = Webhook(os.environ["MANTLET_WEBHOOK_SECRET"])


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(min(int(self.headers["content-length"]), 1_000_000))
        try:
            call = verifier.verify(body, dict(self.headers))["data"]
        except WebhookVerificationError:
            self.send_error(401)
            return
        # A denied call has no approval.
        approval = call.get("approval", {}).get("id", "-")
        rules = ", ".join(objection["rule"] for objection in call.get("objections", []))
        with Path("held.txt").open("a", encoding="utf-8") as held:
            print(approval, ascii(call["tool"]), rules, file=held)
        self.send_response(204)
        self.end_headers()


HTTPServer(("127.0.0.1", int(sys.argv[1])), Receiver).serve_forever()
