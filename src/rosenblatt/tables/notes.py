"""What the user should be told, as data."""

from collections.abc import Sequence
from typing import NamedTuple


class Note(NamedTuple):
    """One message. `kind` is a stable word for programs, and `text` a sentence for people."""

    kind: str
    text: str


def listing(names: Sequence[object], limit: int = 8) -> str:
    """Quote the first few names."""
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(repr(str(name)[:60]) for name in names[:limit]) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
