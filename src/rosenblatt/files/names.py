"""Column names: cleaning, numbering and comparing them."""

import unicodedata
from collections.abc import Sequence


def name_key(name: str) -> str:
    """What is left of a name when letter case, spacing and the way of writing accents are ignored."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def column_names(header: Sequence[str]) -> list[str]:
    """Trim the names, call a blank one after its position, and number the repeats.

    >>> column_names([" a ", "", "A"])
    ['a', 'column 2', 'A (2)']
    """
    names = []
    repeats: dict[str, int] = {}
    for position, cell in enumerate(header, 1):
        name = stem = cell.strip() or f"column {position}"
        while name_key(name) in repeats:
            repeats[name_key(stem)] += 1
            name = f"{stem} ({repeats[name_key(stem)]})"
        repeats[name_key(name)] = 1
        names.append(name)
    return names
