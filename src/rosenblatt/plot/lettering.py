"""Showing a user's words as they are: never as a formula, and in a font that has their characters."""

import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from functools import cache

from matplotlib import font_manager, rcParams
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

_LONGEST = 60


def printable(words: object) -> str:
    """Escape the characters that no font draws and SVG forbids, and shorten a very long label."""
    text = "".join(
        repr(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs") or c in "\ufffe\uffff" else c for c in str(words)
    )
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 1]}…"


class Lettering:
    """The fonts for some words. They are set on each text, so Matplotlib's settings stay as they are."""

    def __init__(self, words: Iterable[object]) -> None:
        self._families = list(rcParams["font.family"])
        missing = frozenset(c for word in words for c in printable(word) if not c.isascii())
        for family in self._families if missing else []:
            missing = _lacking(font_manager.findfont(font_manager.FontProperties(family=[family])), missing)
        fallbacks, missing = _find_fonts(missing)
        self._families += fallbacks
        if missing:
            warnings.warn(
                f"No installed font has {''.join(sorted(missing)[:8])!r}, so these labels will show as boxes. "
                "For Chinese, Japanese or Korean, install Noto Sans CJK (apt install fonts-noto-cjk).",
                stacklevel=4,
            )
            # Matplotlib would say it again for each character, at each drawing.
            warnings.filterwarnings("ignore", rf"Glyph ({'|'.join(str(ord(c)) for c in missing)}) .*missing")

    def write(self, text: Text, words: str) -> None:
        text.set(text=words, parse_math=False, usetex=False, fontfamily=self._families)


@cache
def _find_fonts(missing: frozenset[str]) -> tuple[list[str], frozenset[str]]:
    """Return families that have the missing characters, and the characters that none has."""
    families = []
    for font in _installed_fonts() if missing else []:
        if (lacking := _lacking(font.fname, missing)) != missing:
            families.append(font.name)
            missing = lacking
        if not missing:
            break
    return families, missing


def _installed_fonts() -> Iterator[font_manager.FontEntry]:
    """Yield upright fonts, sans serif and simplified Chinese first, then any that Matplotlib's cache lacks."""
    fonts = font_manager.fontManager.ttflist
    # A last-resort font claims every character, and draws a box for each.
    usable = [
        font for font in fonts if font.style == "normal" and "lastresort" not in font.name.lower().replace(" ", "")
    ]
    yield from sorted(usable, key=lambda font: ("Serif" in font.name or "Mono" in font.name, " SC" not in font.name))
    for path in sorted(set(font_manager.findSystemFonts()) - {font.fname for font in fonts}):
        known = len(fonts)
        try:
            font_manager.fontManager.addfont(path)
        except (OSError, RuntimeError):  # Bitmap fonts, such as colour emoji, do not load.
            continue
        yield from fonts[known:]


def _lacking(path: str, characters: frozenset[str]) -> frozenset[str]:
    try:
        font = FT2Font(path)
    except (OSError, RuntimeError):  # Matplotlib's cache also lists fonts that have been removed.
        return characters
    return frozenset(c for c in characters if not font.get_char_index(ord(c)))
