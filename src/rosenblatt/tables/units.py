"""Numbers that are written with their unit, such as "12.5 kg" or "EUR 30"."""

import re
from collections import Counter

import pyarrow as pa

from rosenblatt.files.missing import is_missing_mark
from rosenblatt.files.records import is_numeral
from rosenblatt.tables.cells import as_text

_SAMPLED_CELLS = 200
# A few sizes or doses do as well as categories, and values that keep coming back may be codes such as "4A".
_FEWEST_VALUES, _MOST_CODES = 6, 20
_NUMBER = r"[-+−]?\d(?:[\d.,'\s]*\d)?"
# Other letters before digits make a code, such as "A12".
_CURRENCY = r"USD|EUR|GBP|CHF|CNY|RMB|JPY|INR|CAD|AUD|SEK|NOK|DKK|PLN|(?:US|R|A|C|HK)\$|Rs\.?|kr\.?"
_WITH_UNIT = re.compile(rf"{_NUMBER}\s?([^\W\d_][^\d\s\\]{{0,7}}|°\w?)|({_CURRENCY})\s?{_NUMBER}")


def common_unit(array: pa.Array) -> str:
    """The one unit that the first cells' numbers have, or "". Numbers in several units cannot be compared."""
    cells = [cell.strip() for cell in as_text(array.slice(0, _SAMPLED_CELLS)).to_pylist() if cell]
    values = {cell for cell in cells if not is_missing_mark(cell)}
    if len(values) <= min(len(cells) / 2, _MOST_CODES):
        return ""
    units = Counter((found[1] or found[2]).lower() for found in map(_WITH_UNIT.fullmatch, values) if found)
    is_common = len(units) == 1 and units.total() >= max(_FEWEST_VALUES, 0.9 * len(values))
    has_bare = any(is_numeral(value) and value.strip("0.,") for value in values)  # Such as 950 beside 1.2k.
    return next(iter(units)) if is_common and not has_bare else ""


def without_unit(array: pa.Array, unit: str) -> pa.Array:
    if not unit:
        return array
    import pyarrow.compute as pc

    return pc.replace_substring_regex(as_text(array), rf"(?i)^\s*\Q{unit}\E|\Q{unit}\E\s*$", "")
