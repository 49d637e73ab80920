import pytest

FRACTIONS = "0.5,1.5,2.5,1\n1.5,0.5,0.25,0\n2.5,0.5,1.5,1\n"
COUNTS = "7,3,9,1\n2,8,1,0\n5,5,2,1\n9,1,4,0\n"
MESSAGES = "ham\tsee you soon\nspam\twin a prize\nham\tok\nham\ton my way\n"


@pytest.mark.parametrize(
    ("first_row", "rows", "is_header"),
    [
        ("a,b,c,d", FRACTIONS, True),
        ("0,1,2,3", FRACTIONS, True),
        ("0,1,2,3", COUNTS, True),
        ("0,1,2,0", FRACTIONS, True),
        ("0,1,2,y", COUNTS, True),
        (",0,1,2", FRACTIONS, True),
        ("2019,2020,2021,2022", COUNTS, True),
        ("400.5,401.5,403.0,label", FRACTIONS, True),
        ("# a,b,c,d", FRACTIONS, True),
        ("1,5,8,0", COUNTS, False),
        ("1,2,3,1", COUNTS, False),
        ("?,NA,,1", FRACTIONS, False),
        ("0.5,oops,1.5,1", FRACTIONS, False),
        ("1,2,3", "4,5,6\n7,8,9\n", False),
        ("3,3,1", "4,3,1\n1,1,-1\n", False),
        ("0,1,1", "0,0,0\n1,0,1\n1,1,0\n", False),
        ("kind\tmessage", MESSAGES, True),
        ("spam\tcall now", MESSAGES, False),
        ("rare\tthis one has a label that never comes again", MESSAGES, False),
        ("x,z,y", "y,n,y\nn,n,y\ny,y,n\nn,y,n\n", True),
        ("y,n,n", "y,n,y\nn,n,y\ny,y,n\nn,y,n\n", False),
    ],
)
def test_header_is_told_from_data(read, first_row, rows, is_header):
    table = read(f"{first_row}\n{rows}")
    assert table.source.has_header == is_header
    assert len(table.rows) == rows.count("\n") + (not is_header)


@pytest.mark.parametrize(
    ("content", "options", "is_header"),
    [
        ("hello\nbye\n", {}, True),
        ("hello\nbye\n", {"known_columns": ("label", "text")}, False),
        ("TEXT\nbye\n", {"known_columns": ("label", "text")}, True),
        ("red,big\nblue,small\n", {"known_columns": ("column 1", "column 2", "column 3")}, False),
        ("5,3\n1,2\n", {"known_columns": ("3", "5", "y")}, True),
        ("1,1\n0,1\n", {"known_columns": ("0", "1", "2")}, False),
        ("0.5,1.5,2.5,kind\n" + FRACTIONS, {"target": "Kind"}, True),
        ("4,3,9,1\n" + COUNTS, {"target": "4"}, False),
    ],
)
def test_expected_names_settle_it(read, content, options, is_header):
    assert read(content, **options).source.has_header == is_header


@pytest.mark.parametrize(
    "title", ["Measurements\n", "Measurements,,,\n,,,\n", "Made in May, 2024\n\n", "By,Ann\nOn,Monday\n\n"]
)
def test_title_above_a_table_without_header(read, title):
    table = read(title + FRACTIONS)
    assert (table.names[0], table.rows) == ("column 1", read(FRACTIONS).rows)


def test_first_rows_with_few_cells_filled_are_data(read):
    assert len(read("1.5,,,\n,,,1\n" + FRACTIONS).rows) == 5
    assert len(read("ham\t\n" + MESSAGES).rows) == 5


@pytest.mark.parametrize(
    "details",
    ["Exported,2024-01-05\n\n", "User,Ann\nExported,05.01.2024\n,\n", "Device:,Probe\nOperator:,Ann\n"],
)
def test_export_details_above_two_columns_without_header(read, details):
    rows = "1.5,a\n2.5,b\n0.5,a\n3.5,b\n"
    table = read(details + rows)
    assert (table.source.has_header, table.rows) == (False, read(rows).rows)


@pytest.mark.parametrize(("rows", "kept"), [(FRACTIONS, 3), ("+,-,+,-\n-,+,-,+\n+,+,-,-\n", 4)])
def test_a_row_of_dashes_is_units_unless_dashes_are_values(read, rows, kept):
    assert len(read("a,b,c,label\n-,-,-,-\n" + rows).rows) == kept


@pytest.mark.parametrize(
    "footer", ["\nSource: census\n", ",,,\nSource: census,,,\n注：估计,,,\n,,,\n", "Summe,4,4,2\n"]
)
def test_rows_below_the_table_are_skipped_and_noted(read, footer):
    table = read("a,b,c,label\n" + FRACTIONS + footer)
    assert table.rows == read(FRACTIONS).rows
    assert "skipped" in table.notes


def test_row_numbers_that_the_header_leaves_out(read):
    table = read('"x" "label"\n"1" 0.5 "a"\n"2" 1.5 "b"\n"3" 2.5 "a"\n'.replace(" ", ","))
    assert (table.names, table.rows[2]) == (["row", "x", "label"], ["3", "2.5", "a"])
