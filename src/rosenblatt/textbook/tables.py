"""One table of cells, written as text, Markdown, LaTeX or HTML.

Cells hold only numbers and the book's symbols. `x_1` marks a subscript, and `x^(1)` a feature.
"""

import html
import re
from typing import NamedTuple

GAP = "⋮"

_SUBSCRIPT = re.compile(r"_(\d+)")
_FEATURE = re.compile(r"\^(\(\d+\))")
_POWER_OF_TEN = re.compile(r"(\d)e\+?(-?)0*(\d+)")
_LATEX_SYMBOLS = str.maketrans({"·": r"\cdot ", "…": r"\ldots", GAP: r"\vdots", "α": r"\alpha"})


class Table(NamedTuple):
    header: list[str]
    body: list[list[str]]

    def to_text(self) -> str:
        return "\n".join("  ".join(line).rstrip() for line in self._padded())

    def to_markdown(self) -> str:
        header, *body = self._padded()
        rule = ["-" * len(cell) for cell in header]
        return "\n".join(f"| {' | '.join(line)} |" for line in [header, rule, *body])

    def to_latex(self) -> str:
        header, *body = (" & ".join(map(_latex, line)) + r" \\" for line in [self.header, *self.body])
        begin = rf"\begin{{tabular}}{{{'l' * len(self.header)}}}"
        return "\n".join([begin, r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}"])

    def to_html(self) -> str:
        def row(cells: list[str], tag: str) -> str:
            return f"<tr>{''.join(f'<{tag}>{_html(cell)}</{tag}>' for cell in cells)}</tr>"

        body = "\n".join(row(line, "td") for line in self.body)
        return f"<table>\n<thead>{row(self.header, 'th')}</thead>\n<tbody>\n{body}\n</tbody>\n</table>"

    def _padded(self) -> list[list[str]]:
        lines = [[re.sub(r"[_^]", "", cell) for cell in line] for line in [self.header, *self.body]]
        widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
        return [[cell.ljust(width) for cell, width in zip(line, widths, strict=True)] for line in lines]


def _html(cell: str) -> str:
    return _FEATURE.sub(r"<sup>\1</sup>", _SUBSCRIPT.sub(r"<sub>\1</sub>", html.escape(cell)))


def _latex(cell: str) -> str:
    if not cell or re.fullmatch(r"[a-z ]{3,}", cell):
        return cell
    cell = _FEATURE.sub(r"^{\1}", _SUBSCRIPT.sub(r"_{\1}", cell))
    cell = _POWER_OF_TEN.sub(r"\1 \\times 10^{\2\3}", cell)
    return f"${cell.translate(_LATEX_SYMBOLS)}$"
