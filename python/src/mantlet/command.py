"""Finds the `mantlet` command on this machine. Nothing is downloaded."""

import json
import os
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from .errors import GuardError

Command = str | os.PathLike[str] | Sequence[str]


def _words(command: Command) -> list[str]:
    if not isinstance(command, str | os.PathLike):
        return list(command)
    text = os.fspath(command)
    if isinstance(command, os.PathLike) or os.path.isfile(text):
        return ["node", text] if text.endswith(".mjs") else [text]
    return [word.strip('"') for word in shlex.split(text, posix=os.name != "nt")]


def _source_folders() -> Iterator[Path]:
    """The checkout's `python` folder: where this file is, or where pip says that it came from."""
    yield Path(__file__).resolve().parent.parent.parent
    # Both are slow to import, and seldom needed.
    from importlib import metadata
    from urllib.request import url2pathname

    with suppress(metadata.PackageNotFoundError):
        origin = json.loads(metadata.distribution("mantlet").read_text("direct_url.json") or "{}")
        if "dir_info" in origin:
            yield Path(url2pathname(urlsplit(origin["url"]).path))


def find_command(command: Command | None) -> list[str]:
    if given := command or os.environ.get("MANTLET_COMMAND"):
        return _words(given)
    here = Path.cwd()
    for path in (None, *(folder / "node_modules" / ".bin" for folder in (here, *here.parents))):
        if found := shutil.which("mantlet", path=path):
            return [found]
    for folder in _source_folders():
        built = folder.parent / "dist" / "cli.mjs"
        if (folder / "src" / "mantlet").is_dir() and built.is_file():
            return ["node", str(built)]
    raise GuardError(
        "The mantlet command was not found. Run `npm run build` in Mantlet's checkout, "
        "name the command in MANTLET_COMMAND, or name a running server in MANTLET_URL."
    )
