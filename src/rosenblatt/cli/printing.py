"""Results to standard output and messages to standard error, with the user's text kept as text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from rosenblatt.files.source import Source
    from rosenblatt.tables.notes import Note

# Control characters, marks that reverse the direction of text, and stray bytes of a file name.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_WIDEST_CELL = 60

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def printable(text: str) -> str:
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def say(*lines: str) -> None:
    click.echo("\n".join(map(printable, lines)))


def say_json(result: dict[str, Any]) -> None:
    import json

    text = json.dumps(result, indent=2, ensure_ascii=False, allow_nan=False)
    click.echo("\n".join(_UNSAFE.sub(lambda found: json.dumps(found[0])[1:-1], line) for line in text.split("\n")))


def note(message: str) -> None:
    click.echo(printable(message), err=True)


def tell_notes(source: Source | None, notes: Iterable[Note]) -> list[str]:
    """Print what was odd in the files and in their cells, and return it."""
    messages = [*(source.notes if source else []), *(each.text for each in notes)]
    for message in messages:
        note(message)
    return messages


def percent(share: float) -> str:
    """Only a perfect score shows as 100%."""
    return f"{min(share, 0.999) if share < 1 else share:.1%}"


def table(rows: Sequence[Sequence[str]], text_columns: int = 1) -> list[str]:
    """Lines with the first `text_columns` aligned left, and the others right."""
    from rich.cells import cell_len

    def shown(cell: str) -> str:
        return printable(cell if len(cell) <= _WIDEST_CELL else f"{cell[: _WIDEST_CELL - 1]}…")

    def padded(column: int, cell: str) -> str:
        padding = " " * (widths[column] - cell_len(cell))
        return cell + padding if column < text_columns else padding + cell

    cells = [list(map(shown, row)) for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(padded, range(len(row)), row)).rstrip() for row in cells]
