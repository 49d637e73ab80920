"""What the user should be told, as data."""

from typing import NamedTuple


class Note(NamedTuple):
    """One message. `kind` is a stable word for programs, and `text` a sentence for people."""

    kind: str
    text: str
