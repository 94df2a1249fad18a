"""The answers that this process saw a model give, each with all that the model had read.

A later session that has read the same misses nothing that led to such an answer, so it need not distrust it.
"""

import threading

from .record import Record, digest

MAX_ANSWERS = 50_000

_lock = threading.Lock()
_answers: dict[str, None] = {}


def remember_answer(record: Record, text: str) -> None:
    if record.unseen is None:
        with _lock:
            _answers[digest(record.read, text)] = None
            if len(_answers) > MAX_ANSWERS:
                del _answers[next(iter(_answers))]


def is_known_answer(record: Record, text: str) -> bool:
    return digest(text) in record.written or digest(record.read, text) in _answers
