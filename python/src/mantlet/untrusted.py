OPEN = "<untrusted-content>"
CLOSE = "</untrusted-content>"


def mark_untrusted(text: str) -> str:
    """Marks retrieved text that is pasted into a system or user message, so it has no authority there."""
    return OPEN + text.replace(CLOSE, "</untrusted content>") + CLOSE
