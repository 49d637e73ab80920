from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from rosenblatt import textbook

BOOK = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]


@pytest.mark.parametrize(
    "text",
    [
        ",a,b,y\n0,3,3,1\n1,4,3,1\n2,1,1,-1\n",
        "3,3,+1\n4,3,+1\n1,1,\N{MINUS SIGN}1\n",
        "3,3,1\n4,3,1\n1,1,-1",
        "id;y;a;b\n1;+1;3;3\n2;1;4,0;3\n3;-1;1;1\n",
        "+1 1:3 2:3\n1 1:4 2:3\n-1 1:1 2:1\n",
    ],
)
def test_trace_prints_the_books_table(shell, text):
    assert shell.run("trace", "-", input=text).stdout == f"{textbook.primal(*BOOK)}\n"


def test_trace_options(shell):
    assert (
        shell.run("trace", "book.csv", "--dual", "--format", "latex").stdout == textbook.dual(*BOOK).to_latex() + "\n"
    )
    pocket = textbook.pocket(*BOOK, lr=0.5).to_markdown(3)
    assert (
        shell.run("trace", "book.csv", *["--pocket", "--lr", "0.5", "--format", "markdown", "--max-steps", "3"]).stdout
        == pocket + "\n"
    )
    assert "w = (2, 1), b = -5" in shell.run("trace", "book.csv", "--order", "1,3,3,3,2,3,3,3,1,3,3").stdout
    assert "limit of 2 updates" in shell.run("trace", "book.csv", "--max-updates", 2).stdout
    assert "point 4" in shell.error("trace", "book.csv", "--order", "4")


def test_separable_proves_both_answers(shell):
    proof = shell.json("separable", "book.csv")
    assert (np.sign(np.dot(BOOK[0], proof["w"]) + proof["b"]) == BOOK[1]).all()
    assert proof["bound"] == pytest.approx(117)
    xor = "0,0,no\n0,1,yes\n1,0,yes\n1,1,no\n"
    assert shell.run("separable", "-", input=xor).stdout.startswith("Not linearly separable")
    assert shell.json("separable", "-", input=xor)["point"] == [0.5, 0.5]


def test_a_feature_that_counts_up_is_no_id(shell):
    shell.write("t.csv", [["x", "z", "y"], *([i, i % 2, int(i > 15)] for i in range(30))])
    assert shell.json("separable", "t.csv")["separable"]


def test_svmlight_keeps_its_decimals_and_only_the_indices_in_use(shell):
    proof = shell.json("separable", "-", input="1 99999999:0.1\n-1 99999999:0.1\n")
    assert (proof["features"], proof["point"]) == (["feature 99999999"], [0.1])


def test_proofs_refuse_what_is_no_number_or_has_three_classes(shell):
    assert "shop.csv, line 2: the column 'city'" in shell.error("separable", "shop.csv")
    assert shell.json("separable", "shop.csv", "--role", "city=ignored")["features"] == ["amount"]
    three = "1.5,a\n2.5,b\n3.5,c\n"
    assert "--positive" in shell.error("trace", "-", input=three)
    assert [shell.json("separable", "-", "--positive", label, input=three)["separable"] for label in "abc"] == [
        True,
        False,
        True,
    ]


@pytest.mark.parametrize(("cell", "told"), [("3x", "'3x', which is "), ("NA", "'NA', which is "), ("", "")])
def test_a_cell_that_is_no_number_is_quoted(shell, cell, told):
    error = shell.error("trace", "-", input=f"y,a,b\n1,3,3\n1,4,{cell}\n-1,1,later\n")
    assert f"line 3: the column 'b' holds {told}no number" in error


def test_plot_writes_each_format(shell):
    shell.run("plot", "book.csv", "-o", "b.PNG")
    shell.run("plot", "book.csv", "-o", "b.gif", "--max-updates", 2)
    with Image.open("b.PNG") as still, Image.open("b.gif") as moving:
        assert (still.format, moving.n_frames) == ("PNG", 3)
    assert ".svg" in shell.error("plot", "book.csv", "-o", "b.bmp", status=2)
    assert "--model" in shell.error("plot", "book.csv", "-o", "c.gif", "--model", "m", status=2)


def test_plot_shows_the_raw_columns_and_the_true_mistakes(shell):
    rows = [[1000 + i + 0.5, i * 7 % 5 / 100, ["low", "middle", "high"][i // 10]] for i in range(30)]
    shell.write("t.csv", [["weight", "depth", "kind"], *rows, ["NA", 0, "low"]])
    assert "Left out 1 row" in shell.run("plot", "t.csv", "-o", "own.svg").stderr
    shell.run("train", "t.csv", "-o", "m")
    shell.write("t.csv", [["weight", "depth", "kind"], [1000, 0, "high"], [1001, 0.01, "low"], [1029, 0, "high"]])
    shell.run("plot", "t.csv", "--model", "m", "-o", "model.svg")
    own, saved = (Path(name).read_text() for name in ("own.svg", "model.svg"))
    assert all(f"<!-- {words} -->" in svg for words in ("weight", "depth", "1010", "boundary") for svg in (own, saved))
    assert "misclassified" not in own
    assert "misclassified (1)" in saved


def test_true_is_the_positive_side_in_any_letter_case(shell):
    shell.write("t.csv", [["a", "b", "label"], [3, 3, "True"], [4, 3, "True"], [1, 1, "false"]])
    shell.run("plot", "t.csv", "-o", "t.svg")
    assert "misclassified" not in Path("t.svg").read_text()


def test_plot_of_a_model_with_categories(shell, model):
    shell.run("plot", "shop.csv", "--model", model, "-o", "m.svg")
    assert "signed distance to the hyperplane (4 features)" in Path("m.svg").read_text()
