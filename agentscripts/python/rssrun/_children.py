"""Child runs, which work beside their parent."""

from collections.abc import Iterable
from typing import Unpack

from . import wire
from .requests import SpawnOptions

__all__ = ["apply", "spawn", "wait"]


def spawn(prompt: str, **options: Unpack[SpawnOptions]) -> str:
    """Start a child, and return its name at once.

    For a typed result, give `output_schema=schema_of(Type)`, and then `parse(Type, outcome.value)`.
    """
    return wire.agent_spawn(prompt, **options).agent


def wait(agents: Iterable[str] | None = None) -> list[wire.Outcome]:
    """Wait for the named children, or for all that have not been waited for. A child's failure is in its outcome."""
    if agents is None:
        return wire.agent_wait().results
    names = [agents] if isinstance(agents, str) else list(agents)
    return wire.agent_wait(agents=names).results if names else []


def apply(agent: str) -> wire.ApplyReply:
    """Bring in the changes of a child that had a draft, whole or not at all."""
    return wire.agent_apply(agent)
