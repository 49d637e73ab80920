"""The options that say how to read a file, which all commands share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import click

from rosenblatt.cli.printing import note

if TYPE_CHECKING:
    from rosenblatt.files.options import Format, ReadOptions
    from rosenblatt.files.source import Source
    from rosenblatt.tables.schema import TableOptions

F = TypeVar("F", bound=Callable[..., Any])

_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}


def together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _roles(ctx: click.Context, parameter: click.Parameter, pairs: Sequence[str]) -> dict[str, str]:
    if faulty := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"{faulty[0]!r} is not COLUMN=ROLE, such as zip=category.")
    return {column: role.strip().lower() for column, _, role in (pair.rpartition("=") for pair in pairs)}


files_argument = click.argument(
    "files", metavar="FILE...", nargs=-1, required=True, type=click.Path(allow_dash=True, readable=False)
)

file_options = together(
    click.option(
        "--input-format", type=click.Choice(["csv", "svmlight", "xlsx", "parquet"]), help="The files' format."
    ),
    click.option("--encoding", metavar="NAME", help="The text encoding, such as utf-8 or gbk."),
    click.option("--delimiter", metavar="CHARACTER", help="What separates cells: one character, 'tab' or 'space'."),
    click.option("--quoting/--no-quoting", default=None, help="Whether double quotes enclose cells."),
    click.option("--skip-rows", type=click.IntRange(0), metavar="N", help="Lines to skip above the table."),
    click.option("--header/--no-header", default=None, help="Whether the first row names the columns."),
    click.option("--sheet", metavar="SHEET", help="A workbook's sheet, by name or by position from 1."),
    click.option("--decimal-comma/--decimal-point", default=None, help="How to read 1,234."),
    click.option("--day-first/--month-first", default=None, help="How to read 01/02/2024."),
)

force_option = click.option(
    "--force-classes", is_flag=True, help="Accept a target that looks continuous, like an id, or misspelt."
)

column_options = together(
    click.option(
        "--target",
        metavar="COLUMN",
        help="The column of labels, by name or by position from 1. By default the one called label, target, class "
        "or y, else the last.",
    ),
    click.option(
        "--role",
        "roles",
        metavar="COLUMN=ROLE",
        multiple=True,
        callback=_roles,
        help="Take a column as number, category, date, text, id or ignored. Repeatable.",
    ),
    force_option,
)

moved_target_option = click.option(
    "--target", metavar="COLUMN", help="The column of labels, if its name or place is not what it was in training."
)


@dataclass(frozen=True)
class Reading:
    """The values of the options above. `None` leaves a guess to the reader."""

    input_format: Format | None
    encoding: str | None
    delimiter: str | None
    quoting: bool | None
    skip_rows: int | None
    header: bool | None
    sheet: str | None
    decimal_comma: bool | None
    day_first: bool | None
    target: str | None
    roles: dict[str | int, str] | None = None
    force_classes: bool = False
    positive: str | None = None

    def read_options(self, known_columns: Iterable[str] = ()) -> ReadOptions:
        from rosenblatt.files.options import ReadOptions

        return ReadOptions(
            format=self.input_format,
            delimiter=self.delimiter and _DELIMITERS.get(self.delimiter.lower(), self.delimiter),
            encoding=self.encoding,
            header=self.header,
            skip_rows=self.skip_rows,
            quoting=self.quoting,
            sheet=self.sheet,
            known_columns=tuple(known_columns),
            target=self.target,
        )

    def table_options(self) -> TableOptions:
        from rosenblatt.tables.schema import TableOptions

        return TableOptions(self.target, self.roles or {}, self.decimal_comma, self.day_first, self.force_classes)

    def open(self, files: Sequence[str], known_columns: Iterable[str] = ()) -> Source:
        from rosenblatt.files.source import Source

        return Source(files, self.read_options(known_columns))

    def open_and_tell(self, files: Sequence[str]) -> Source:
        """Open files that no model describes, and say what was guessed while there is time to stop."""
        from rosenblatt.tables.schema import find_target

        source = self.open(files)
        note(source.describe())
        if source.kind == "table" and self.target is None:
            target = source.column_names[find_target(None, source.column_names)]
            note(f"Took {target!r} as the target. To choose another column, give --target.")
        return source
