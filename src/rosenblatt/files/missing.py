"""The ways to write that a cell has no value."""

_MARKS = "na n/a n.a. nan nat null <na> \\n ? - -- — . #n/a #div/0! #value! #ref! #name? #num! #null!"
_WORDS = "none nil missing inf -inf +inf infinity -infinity"


def spellings(words: str) -> frozenset[str]:
    """Each of the words in lower, upper and title case."""
    return frozenset(form for word in words.split() for form in (word, word.upper(), word.title()))


MISSING = spellings(_MARKS) | {"", "NaN", "NaT", "N/a"}
# These are missing among numbers, but "none" is a fair category or class.
MISSING_NUMBER = MISSING | spellings(_WORDS)
_FOLDED = frozenset(map(str.lower, MISSING_NUMBER))


def is_missing_mark(cell: str) -> bool:
    """Whether a data row may hold this in place of a number. It takes more than MISSING_NUMBER, to find a header."""
    cell = cell.strip().lower()
    is_spreadsheet_error = cell.startswith("#") and cell.endswith(("!", "?"))
    return cell.lstrip("+-") in _FOLDED or cell == "unknown" or is_spreadsheet_error or not cell.strip("-–—?.*_")
