import re
from os.path import commonprefix

from ..session import Session

# How much earlier text a check needs, to tell an image's address from a link's.
CONTEXT_CHARACTERS = 1100
# A word without one of these characters cannot point to another host.
MAY_BE_LINK = re.compile(r"[.:/\\&%@]\S")
SPACES = " \t\r\n"


class LinkFilter:
    """Releases streamed text a word at a time. The server checks each word that may be a link."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._context = ""
        self._waiting = ""

    def may_check(self, piece: str) -> bool:
        """Whether this piece may need a request, which an event loop must not wait for."""
        return bool(MAY_BE_LINK.search(self._waiting + piece))

    def push(self, piece: str) -> str:
        """Takes the next piece, and returns the text that may be shown now."""
        end = max(map(piece.rfind, SPACES)) + 1
        self._waiting += piece[:end]
        ready = self.end() if end else ""
        self._waiting += piece[end:]
        return ready

    def end(self) -> str:
        """Returns what was still waiting."""
        ready, self._waiting = self._waiting, ""
        if MAY_BE_LINK.search(ready):
            shown = self._session.check_output(self._context + ready, is_part=True).content
            ready = shown[len(commonprefix([self._context, shown])) :]
        self._context = (self._context + ready)[-CONTEXT_CHARACTERS:]
        return ready
