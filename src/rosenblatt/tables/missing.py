"""The ways to write that a cell has no value."""

_MARKS = "na n/a n.a. nan nat null <na> \\n ? - -- — . #n/a #div/0! #value! #ref! #name? #num! #null!"
_WORDS = "none nil missing inf -inf +inf infinity -infinity"


def spellings(words: str) -> frozenset[str]:
    """Each of the words in lower, upper and title case."""
    return frozenset(form for word in words.split() for form in (word, word.upper(), word.title()))


MISSING = spellings(_MARKS) | {"", "NaN", "NaT", "N/a"}
# These are missing among numbers, but "none" is a fair category or class.
MISSING_NUMBER = MISSING | spellings(_WORDS)
