"""Columns whose first cells look like more than their role makes of them, which calls for a note."""

import re

import pyarrow as pa

from rosenblatt.files.missing import MISSING_NUMBER
from rosenblatt.tables.cells import as_text, holds_text
from rosenblatt.tables.schema import Role

_SAMPLED_CELLS, _FEWEST_VALUES = 50, 10
_YEAR = r"(19|20)\d\d"
_LOOKS = {
    "unread dates": re.compile(
        rf"(\w+,? )?\d\d?\W{{1,2}}(de )?(\d\d?|[^\W\d]{{3,10}})\W{{1,2}}(de )?{_YEAR}(\W.{{0,20}})?"
        rf"|{_YEAR}(\W[01]?\d\W[0-3]?\d([ T].{{0,20}})?|[01]\d[0-3]\dT[\d:Z]+)"
        r"|[0-3]?\d\.[01]?\d\.\d\d"
    ),
    "units": re.compile(r"[-+]?\d[\d.,]* ?[^\d\s.,][^\d\s]{0,5}"),
    "marked numbers": re.compile(r"""(['"]|=")[-+]?\d+[.,][\d.,]+['"]?"""),
}
_SHORT_DATE = re.compile(r"(\d\d)[-/.][01]?\d[-/.]([0-3]\d)\b.*")


def find_doubt(array: pa.Array, role: Role) -> tuple[str, str] | None:
    """The kind of note that a column calls for, and a cell to show in it."""
    if not holds_text(array.type):
        return None
    cells = {cell.strip() for cell in as_text(array.slice(0, _SAMPLED_CELLS)).to_pylist() if cell} - MISSING_NUMBER
    if len(cells) < _FEWEST_VALUES:
        return None
    if role == Role.DATE:
        return ("year first", min(cells)) if _may_begin_with_year(cells) else None
    kinds = (kind for kind, look in _LOOKS.items() if all(map(look.fullmatch, cells)))
    kind = next(kinds, None)
    # An id such as "1234A" has no unit.
    return None if kind is None or (kind, role) == ("units", Role.ID) else (kind, min(cells))


def _may_begin_with_year(cells: set[str]) -> bool:
    """Whether the last field varies as days do, and the first as little as years."""
    found = [date for date in map(_SHORT_DATE.fullmatch, cells) if date]
    firsts, lasts = ({date[field] for date in found} for field in (1, 2))
    varies = len(lasts) >= max(2 * len(firsts), _FEWEST_VALUES)
    return len(found) == len(cells) and varies and min(lasts) >= "01" and max(lasts) <= "31"
