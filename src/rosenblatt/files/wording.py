"""Pieces of the readers' messages."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def excerpt(text: str) -> str:
    """Quote text from a file: short, on one line, and with its control characters spelled out."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(names: list[str]) -> str:
    shown = ", ".join(map(excerpt, names[:8]))
    return shown if len(names) <= 8 else f"{shown} and {len(names) - 8:,} more"
