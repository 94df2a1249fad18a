"""For mypy alone. It fails on an ignore that is not needed, so these lines prove that types survive."""

from mantlet import Session, tool


@tool
def count(word: str) -> int:
    return len(word)


@tool(wait=1)
async def fetch(url: str, *, tries: int = 1) -> list[str]:
    return [url] * tries


async def use(session: Session) -> tuple[int, list[str]]:
    count(1)  # type: ignore[arg-type]
    await fetch("a", retries=2)  # type: ignore[call-arg]
    session.filter_context("web", "text")  # type: ignore[arg-type]
    return count("a"), await fetch("a", tries=2)
