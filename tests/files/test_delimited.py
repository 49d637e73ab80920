import csv
import io
import random

import numpy as np
import pytest

from rosenblatt.files.batches import InputError

NAMES = ["width", "town", "kind"]
ROWS = [[f"{i * 7 % 11}.5", ["Bern", "New York", "Oslo"][i % 3], "ab"[i % 2]] for i in range(40)]


def saved(rows=(NAMES, *ROWS), **dialect):
    file = io.StringIO()
    csv.writer(file, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return file.getvalue()


CLEAN = saved()
UNTIDY = {
    "semicolons": saved(delimiter=";"),
    "tabs": saved(delimiter="\t"),
    "pipes": saved(delimiter="|"),
    "quoted tabs": saved(delimiter="\t", quoting=csv.QUOTE_ALL),
    "aligned": saved(delimiter=" ").replace(".5 ", ".5    "),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "double cr": CLEAN.replace("\n", "\r\r\n"),
    "no last line break": CLEAN.rstrip(),
    "bom": "\ufeff" + saved(quoting=csv.QUOTE_ALL),
    "utf-16": saved(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "excel's delimiter line": "sep=;\n" + saved(delimiter=";"),
    "title": "Survey of towns\n" + CLEAN,
    "title with a comma": "Towns, May 2024\n\n" + CLEAN,
    "padded title": "Survey,,\n,,\n" + CLEAN,
    "export details": "Exported by,Ann\nRows,40\n\n" + CLEAN,
    "comments": "# one, two, three, four\n# five\n" + CLEAN,
    "group names": "Size,Place,\n" + CLEAN,
    "units": CLEAN.replace("kind\n", "kind\n(cm),,\n"),
    "totals": CLEAN + "220,Total,\n",
    "empty rows": "\n" + CLEAN.replace("Oslo,a\n", "Oslo,a\n\n,,\n  \n,\n") + ",,\n\n",
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "trailing delimiters below the header": CLEAN.replace("a\n", "a,\n").replace("b\n", "b,\n"),
    "some trailing delimiters": CLEAN.replace("a\n", "a,,\n"),
    "empty first column": saved([["", *row] for row in [NAMES, *ROWS]]),
    "spaces": CLEAN.replace(",", " , "),
    "spaces around quotes": saved(quoting=csv.QUOTE_ALL).replace(",", " , "),
    "joined files": saved([NAMES, *ROWS[:20], NAMES, *ROWS[20:]]),
    "joined files with marks": "\ufeff" + saved([NAMES, *ROWS[:20]]) + "\ufeff" + saved([NAMES, *ROWS[20:]]),
}


@pytest.mark.parametrize("form", UNTIDY)
@pytest.mark.parametrize("in_blocks", [False, True])
def test_untidy_files_read_as_the_clean_one(read, request, form, in_blocks):
    if in_blocks:
        request.getfixturevalue("small_blocks")
    table = read(UNTIDY[form], delimiter=" " if form == "aligned" else None)
    assert table.names == NAMES
    assert [[cell.strip() for cell in row] for row in table.rows] == ROWS


@pytest.mark.parametrize(
    ("form", "note"),
    [
        ("title", "skipped 1 line above the table, from 'Survey of towns'"),
        ("empty rows", "skipped 30 empty rows"),
        ("units", "line 2: skipped '(cm)' as a row of units"),
        ("totals", "line 42: skipped a row of totals"),
        ("joined files", "skipped 1 repeated header"),
    ],
)
def test_skipped_lines_are_reported(read, form, note):
    assert note in read(UNTIDY[form]).notes


@pytest.mark.parametrize(
    ("content", "first_row"),
    [
        ("1,5;2,5;a\n3,5;4,5;b\n", ["1,5", "2,5", "a"]),
        ("1,2,x|y,a\n3,4,y|z,a\n", ["1", "2", "x|y", "a"]),
        ('1,"x;y"\n2,"y;z"\n', ["1", "x;y"]),
        ("ham\tyes, sure\nham\tno, never\n", ["ham", "yes, sure"]),
        (" 1.5   2  a\n10.5\t-3  b\n", ["1.5", "2", "a"]),
        ("text\nhello there\nwell, well\nbye now\nsee you\n", ["hello there"]),
    ],
)
def test_delimiter_is_told_from_marks_within_cells(read, content, first_row):
    assert read(content).rows[0] == first_row


def test_a_model_of_one_feature_takes_whole_lines(read):
    lines = ["well, well", "so, so, so", "yes, sir", "no"]
    for header in ["", "Text\n"]:
        table = read(header + "\n".join(lines), known_columns=("label", "text"))
        assert table.rows == [[line] for line in lines]


def test_empty_lines_within_one_column_are_missing_cells(read):
    assert read("x\n1\n\n2\n\n\n").rows == [["1"], [""], ["2"]]


def test_options_override_the_guesses(read):
    table = read('x\na:"b\nc:d"\n', delimiter=":", header=False, skip_rows=1, quoting=False)
    assert (table.rows, table.places) == ([["a", '"b'], ["c", 'd"']], ["line 2", "line 3"])


def test_names_are_trimmed_and_unique(read):
    assert read(" a ,A,,a\n1,2,3,4\n").names == ["a", "A (2)", "column 3", "a (3)"]


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("seed", range(24))
def test_cells_and_lines_agree_with_the_csv_module(read, seed):
    rng = random.Random(seed)
    delimiter, line_break = rng.choice(",;\t|"), rng.choice(["\n", "\r\n", "\r"])
    pieces = ["a", "bc", " ", '"', delimiter, line_break, "é", "好", "7"]
    rows = [[str(i), *("".join(rng.choices(pieces, k=rng.randrange(6))) for _ in range(2))] for i in range(60)]
    quoting = rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    content = saved([["id", "u", "v"], *rows], delimiter=delimiter, lineterminator=line_break, quoting=quoting)
    oracle = csv.reader(io.StringIO(content, newline=""), delimiter=delimiter)
    lines = [f"line {oracle.line_num + 1}" for _ in oracle][:-1]
    table = read(content)
    assert (table.rows, table.places) == (rows, lines)
    assert [[str(int(row[0])), *row[1:]] for row in read(content, numbers=["id"]).rows] == rows


def test_places_count_titles_empty_rows_and_lines_within_cells(read):
    assert read('Title\n\nx,y\n1,"a\nb"\n\n,\n2,c\n').places == ["line 4", "line 8"]


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("quoted", [['"Hi', 'you"'], ['"Hi', "you"], ['"Hi" you', 'a 5" disk'], ['say "hi"', '"Hi"']])
@pytest.mark.parametrize("rows_before", [2, 80])
def test_quotes_in_plain_tsv_are_characters(read, quoted, rows_before):
    rows = [["ham", text] for text in ["fine"] * rows_before + quoted + ["fine"] * 3]
    read_rows = read("".join("\t".join(row) + "\n" for row in rows)).rows
    assert read_rows == rows


def test_stray_quotes_in_csv_are_kept(read):
    rows = read('x,y\n1,5" disk\n2,"Hi" she said\n3,"a, b"\n').rows
    assert [row[1] for row in rows] == ['5" disk', '"Hi" she said', "a, b"]


def test_a_quoted_cell_that_may_hide_rows_is_reported(read):
    assert "line 2: a quoted cell runs on" in read('x,y\n1,"a\n2,b\n3,5"\n4,c\n').notes


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("line", [2, 4, 39])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1.5,Bern", "the row has 2 cells, but the header on line 1 has 3"),
        ("1.5,Bern,a,b", "the row has 4 cells"),
        ('1.5,"Bern,a', "a quote opens a cell"),
        ('1.5,"Bern,a\n2.5,"Oslo",b', "a quote opens a cell"),
        ('1.5,"Bern,a\n2.5,"",b', "a quote opens a cell"),
    ],
)
def test_faults_are_refused_with_their_line(read, line, row, cause):
    lines = CLEAN.splitlines()
    lines.insert(line - 1, row)
    with pytest.raises(InputError, match=f"data, line {line}: {cause}"):
        read("\n".join(lines), numbers=["width"])


@pytest.mark.usefixtures("small_blocks")
def test_a_late_cell_in_a_margin_is_refused(read):
    with pytest.raises(InputError, match="line 42: the cell 'note' is outside"):
        read(UNTIDY["trailing delimiters"] + "1.5,Bern,a,note\n")


def test_limits(read, monkeypatch, small_blocks):
    with pytest.raises(InputError, match="line 1: 100,001 columns are more than the limit"):
        read("1," * 100_000 + "1\n")
    for module in ["text", "quotes"]:
        monkeypatch.setattr(f"rosenblatt.files.{module}.MAX_LINE_BYTES", 2_000)
    with pytest.raises(InputError, match="line 42: the line is longer than the limit"):
        read(CLEAN + "x" * 5_000)
    with pytest.raises(InputError, match="line 42: a quote in this row is not closed within the limit"):
        read(CLEAN + '1.5,"' + CLEAN * 10)


def test_expected_numbers_equal_pythons(read):
    rng = np.random.default_rng(0)
    short = [f"{x:.6f}" for x in rng.normal(size=200)] + ["+1", " 2 ", ".5", "5.", "1E3", "-0", "007"]
    assert [row[0] for row in read(saved([["x", "y"], *zip(short, short)]), numbers=["x"]).rows] == [  # noqa: B905
        float(cell) for cell in short
    ]
    long = [repr(x) for x in (rng.normal(size=300) * 10.0 ** rng.integers(-305, 305, 300)).tolist()]
    table = read(saved([["x", "y"], *([cell, "a"] for cell in long)], quoting=csv.QUOTE_ALL), numbers=["x"])
    np.testing.assert_allclose([row[0] for row in table.rows], list(map(float, long)), rtol=5e-16)


@pytest.mark.parametrize("cell", ["NA", "nan", "inf", "1e999", "1e", "-", "1 2", "1.2.3", "1,5", "2x"])
def test_a_column_that_is_not_all_numbers_stays_text(read, cell):
    table = read(saved([["x", "y"], ["1", "2"], ["3", ""], [cell, "4"]]), numbers=["x", "y"])
    assert table.rows == [["1", 2.0], ["3", None], [cell, 4.0]]


def test_a_very_wide_table(read):
    rows = [[f"{i}.{j}" for j in range(5_999)] + ['a, "b"'] for i in range(3)]
    assert read(saved([[f"g{j}" for j in range(6_000)], *rows])).rows == rows


def test_blocks_of_only_stray_quotes_beside_blocks_with_quoted_cells(read, small_blocks):
    table = read("item,label\n" + ('5" disk,a\nsaid "hi",b\n' * 40 + ' "x,y",c\n') * 3)
    assert table.rows == ([['5" disk', "a"], ['said "hi"', "b"]] * 40 + [["x,y", "c"]]) * 3


@pytest.mark.parametrize("numbers", [(), ["size"]])
def test_header_repeated_in_another_letter_case(read, small_blocks, numbers):
    rows = "1,a\n2,b\n" * 100
    table = read(f"size,État\n{rows}SIZE,état\n{rows}", numbers)
    assert len(table.rows) == 400
    assert "skipped 1 repeated header" in table.notes


def test_letters_in_another_case_than_the_header_are_data(read):
    assert read("A,B\na,b\nA,B\nc,d\n", header=True).rows == [["a", "b"], ["c", "d"]]


@pytest.mark.parametrize("content", ["'x','kind'\n'1','a'\n'2','b'\n", "x,kind\n1,'a'\nNA,'b'\n", "1,'a'\n2,'b'\n"])
def test_single_quotes_are_reported(read, content):
    assert "are in single quotes" in read(content).notes


def test_a_stray_single_quoted_cell_is_plain_text(read):
    assert not read("x,title\n1,'Heroes'\n2,Low\n").notes


def test_delimiter_within_single_quotes(read):
    with pytest.raises(InputError, match=r"line 5: .* double quotes, not single ones"):
        read("'x','kind'\n'1','a'\n'2','b'\n'3','a'\n'4','b, c'\n")
