import datetime
import gzip

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rosenblatt.files.batches import InputError


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Cover"
    book.active["A1"] = "About this survey"
    sheet = book.create_sheet("Data")
    cells = {
        2: ["Survey"],
        4: ["size", "day", "ok", "kind"],
        5: [3, datetime.datetime(2024, 5, 6), True, "a\nb"],
        7: [0.1, datetime.datetime(2024, 5, 6, 7, 8), False, None],
        8: ["n/a", None, True, "c"],
    }
    for row, values in cells.items():
        for column, value in enumerate(values, 2):
            sheet.cell(row, column, value)
    book.save(tmp_path / "book")
    return tmp_path / "book"


def test_a_sheet_reads_as_its_csv(read, workbook):
    table = read(workbook)
    assert table.names == ["size", "day", "ok", "kind"]
    assert table.rows == [
        ["3", "2024-05-06", "TRUE", "a\nb"],
        ["0.1", "2024-05-06 07:08:00", "FALSE", ""],
        ["n/a", "", "TRUE", "c"],
    ]
    assert table.places == ["row 5", "row 7", "row 8"]
    assert "read the sheet 'Data', not 'Cover'" in table.notes
    assert read(workbook, skip_rows=3).rows == table.rows


def sheet_of(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (datetime.timedelta(hours=3), "10800"),
        (datetime.timedelta(hours=30), "108000"),
        ("#DIV/0!", "#DIV/0!"),
        (-1.234, "-1.2340"),  # "-1.234" could have a thousands point.
        (0.234, "0.234"),
        (1234.567, "1234.567"),
    ],
)
def test_a_typed_cell_keeps_its_meaning(read, tmp_path, value, text):
    assert read(sheet_of(tmp_path / "book", [["x", "label"], [value, "a"]])).rows == [[text, "a"]]


def test_an_empty_first_column_that_may_be_a_feature_is_reported(read, tmp_path):
    book = sheet_of(tmp_path / "book", [[None, 1, "a"], [None, 2, "b"]])
    assert "left out 1 empty column" in read(book, known_columns=("p", "q", "label")).notes
    assert not read(book, known_columns=("q", "label")).notes


def test_a_sheet_can_be_chosen(read, workbook):
    assert read(workbook, sheet="cover").names == read(workbook, sheet="1").names == ["About this survey"]
    with pytest.raises(InputError, match="no sheet 'x', only 'Cover', 'Data'"):
        read(workbook, sheet="x")


def test_a_stray_far_cell_is_refused(read, workbook):
    book = openpyxl.load_workbook(workbook.rename(workbook.with_suffix(".xlsx")))
    book["Data"]["XFD1048576"] = 1
    book.save(workbook)
    with pytest.raises(InputError, match="a sheet spans more than the limit"):
        read(workbook)


def test_parquet_keeps_its_types_and_counts_rows(read, tmp_path):
    pq.write_table(pa.table({" x ": [1.5, None, 3.0], "y": ["a", "b", None]}), tmp_path / "p", row_group_size=2)
    table = read(tmp_path / "p")
    assert (table.names, table.rows) == (["x", "y"], [[1.5, "a"], [None, "b"], [3.0, None]])
    assert table.places == ["row 1", "row 2", "row 3"]
    assert table.source.bytes_read == table.source.total_bytes


def test_an_unnamed_pandas_index_is_no_column(read, tmp_path):
    pd.DataFrame({"x": [1, 2, 3]}, index=[7, 3, 4]).to_parquet(tmp_path / "p")
    assert read(tmp_path / "p").rows == [[1], [2], [3]]


def test_a_named_pandas_index_comes_first_as_in_csv(read, tmp_path):
    pd.DataFrame({"shop": ["b", "a"], "x": [1, 2], "sold": [0, 1]}).set_index("shop").to_parquet(tmp_path / "p")
    table = read(tmp_path / "p")
    assert (table.names, table.rows[0]) == (["shop", "x", "sold"], ["b", 1, 0])


def test_piped_compressed_and_cut(read, workbook, tmp_path, pipe_in):
    pq.write_table(pa.table({"x": [1, 2]}), tmp_path / "p")
    for path in [workbook, tmp_path / "p"]:
        pipe_in(gzip.compress(path.read_bytes()))
        assert read(["-"]).rows == read(path).rows
        with pytest.raises(InputError, match="cut short"):
            read(path.read_bytes()[:-30])


def test_parquet_int96_dates_beyond_the_range_of_nanoseconds(read, tmp_path):
    days = [datetime.datetime(9999, 12, 31), datetime.datetime(1500, 1, 1), datetime.datetime(2024, 5, 6, 7, 8, 9, 10)]
    path = tmp_path / "spark.parquet"
    pq.write_table(pa.table({"until": days}), path, use_deprecated_int96_timestamps=True, store_schema=False)
    assert read(path).rows == [[day] for day in days]
