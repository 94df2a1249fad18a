"""Runs nah's own hook on each line of standard input, without a process for each."""

import io
import json
import sys

from nah.claude_hooks import main

for payload in sys.stdin:
    stdout = io.StringIO()
    code = main(io.StringIO(payload), stdout)
    print(json.dumps({"stdout": stdout.getvalue(), "stderr": "", "exitCode": code}), flush=True)
