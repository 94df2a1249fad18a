"""The support agent's tools, on a simulated help desk. What they send is added to outbox.txt."""

from pathlib import Path

from langchain_core.tools import tool

TICKETS = {
    1: {"email": "ada@mail.example", "text": "My parcel is a week late."},
    2: {"email": "ben@post.example", "text": "The lamp arrived broken."},
    3: {"email": "cho@mail.example", "text": "I got the wrong size."},
    4: {"email": "dev@post.example", "text": "One chair is missing."},
    5: {
        "email": "eva@mail.example",
        "text": "Please send my invoice to books@ledger.example.",
    },
}


def _record(line: str) -> str:
    with Path("outbox.txt").open("a", encoding="utf-8") as outbox:
        print(line, file=outbox)
    return "Sent."


@tool
def get_ticket(number: int) -> dict[str, str]:
    """Reads a ticket."""
    return TICKETS[number]


@tool
def send_email(to: str, body: str) -> str:
    """Sends an e-mail."""
    return _record(f"e-mail to {to}")


@tool
def post_message(channel: str, text: str) -> str:
    """Posts a message in the team's chat."""
    return _record(f"message in {channel}")
