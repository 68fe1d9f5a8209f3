"""The run itself: its job, its events and its end."""

import sys
from collections.abc import Sequence
from typing import NoReturn

from . import wire
from ._bridge import HostError
from ._threads import main

__all__ = ["context", "emit", "fail", "find_instructions", "finish", "put_artifact", "read_artifact", "try_finish"]


def context() -> wire.Context:
    """Describe the run: its prompt, input, rules, tools and limits."""
    return wire.run_context()


def finish(text: str | None = None, value: object = None) -> NoReturn:
    """Complete the run at once: no `finally` block runs.

    The text defaults to the last answer on `main`. The value is the structured answer, and may be a dataclass.
    This raises HostError with the code hook_failed if a hook of the user's wants more work.
    """
    if text is not None and not isinstance(text, str):
        raise TypeError(f"the text of a run must be a str; for a {type(text).__name__}, use finish(value=...)")
    _flush()
    wire.run_finish(text=text, value=value)
    raise SystemExit


def try_finish(text: str | None = None, value: object = None) -> None:
    """Do as `finish` does. But if a hook of the user's wants more work, tell the model why on `main`, and return."""
    try:
        finish(text, value)
    except HostError as refusal:
        if refusal.code != "hook_failed":
            raise
        main.append(
            f"The work is not done yet, because {refusal.message}\n\n"
            "Fix the cause, without changing or getting round the check, and then give your result again."
        )


def fail(message: str, code: str | None = None) -> NoReturn:
    """Fail the run at once, with a code of the loop's own if one is given."""
    _flush()
    wire.run_finish(error={"code": code, "message": message})
    raise SystemExit(1)


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()


def emit(name: str, value: object = None) -> None:
    """Add an event of the loop's own to the journal."""
    wire.event_emit(name, value=value)


def find_instructions(at: str | wire.Call, skip: Sequence[str] = ()) -> list[wire.Instructions]:
    """Return the rules above a path, or above the path of an unanswered call, but for the files in `skip`."""
    if isinstance(at, str):
        return wire.instructions_find(path=at, skip=skip).instructions
    return wire.instructions_find(call=at.id, skip=skip).instructions


def put_artifact(text: str) -> str:
    """Store text, and return an artifact://ID that tools can read."""
    return wire.artifact_put(text).artifact


def read_artifact(artifact: str) -> str:
    """Return the whole text of an artifact. `artifact_read` gives one page."""
    pages: list[wire.Page] = []
    while not pages or pages[-1].next < pages[-1].size:
        pages.append(wire.artifact_read(artifact, offset=pages[-1].next if pages else 0, limit=1 << 20))
    return "".join(page.text for page in pages)
