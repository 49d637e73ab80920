from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from matplotlib.mathtext import MathTextParser

from rosenblatt import textbook

X, Y = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]


def cells(html):
    root = ElementTree.fromstring(f"<div>{html.replace('<br>', '<br/>')}</div>")
    return [["".join(cell.itertext()) for cell in row] for row in root.iter("tr")]


def test_the_printed_table():
    assert str(textbook.primal(X, Y)).splitlines() == [
        "step  misclassified point  w       b    w·x + b            loss",
        "0                          (0, 0)  0    0                  0",
        "1     x1                   (3, 3)  1    3x(1) + 3x(2) + 1  7",
        "2     x3                   (2, 2)  0    2x(1) + 2x(2)      4",
        "3     x3                   (1, 1)  -1   x(1) + x(2) - 1    1",
        "4     x3                   (0, 0)  -2   -2                 4",
        "5     x1                   (3, 3)  -1   3x(1) + 3x(2) - 1  5",
        "6     x3                   (2, 2)  -2   2x(1) + 2x(2) - 2  2",
        "7     x3                   (1, 1)  -3   x(1) + x(2) - 3    0",
        "",
        "Converged after 7 updates: no point is misclassified.",
        "w = (1, 1), b = -3.",
    ]


def test_markdown_and_html_hold_the_same_cells():
    trace = textbook.dual(X, Y)
    rendered = cells(MarkdownIt().enable("table").render(trace.to_markdown()))
    assert rendered == cells(trace._repr_html_())
    assert rendered[-1] == ["7", "x3", "(2, 0, 5)", "(1, 1)", "-3", "x(1) + x(2) - 3", "0"]


def test_latex_is_ascii_and_its_formulas_parse():
    assert r"$1$ & $x_{1}$ & $(3, 3)$ & $1$ & $3x^{(1)} + 3x^{(2)} + 1$" in textbook.primal(X, Y).to_latex()
    latex = textbook.dual([x * 5 for x in X], Y, lr=1e-7).to_latex(max_steps=2)
    assert latex.isascii()
    assert r"3 \times 10^{-7}" in latex
    for formula in latex.split("$")[1::2]:
        MathTextParser("path").parse(f"${formula}$")


def test_a_long_trace_is_shortened_unless_told_otherwise():
    trace = textbook.primal([[8, 8], [9, 8], [6, 6]], Y)
    assert [row[0] for row in cells(trace._repr_html_())[1:]] == [*map(str, range(31)), "⋮", *map(str, range(168, 178))]
    assert len(trace.to_markdown(max_steps=None).splitlines()) == 2 + 178
    with pytest.raises(ValueError, match="max_steps"):
        trace.to_text(max_steps=0)


def test_a_shortened_pocket_table_keeps_the_best_step():
    trace = textbook.pocket([[1], [2], [3], [4], [5], [6]], [0, 0, 1, 0, 1, 1], max_updates=500)
    assert trace.result.number > 1
    assert f"\n| {trace.result.number} " in trace.to_markdown(max_steps=2)


def test_labels_stay_text():
    trace = textbook.primal([[1], [1]], ["<script>&", "\x1b[2J\n"], max_updates=2)
    assert "<script>" not in trace._repr_html_()
    assert "&lt;script&gt;&amp;" in trace._repr_html_()
    assert "\x1b" not in str(trace)
