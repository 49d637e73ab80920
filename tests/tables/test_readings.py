from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pyarrow as pa
import pytest

from rosenblatt.tables.calendar import DATE_PARTS, date_parts
from rosenblatt.tables.cells import Cells, typed_numbers
from rosenblatt.tables.readings import Readings

NAN = np.nan


def cells(texts):
    return Cells.of([pa.array(texts)])


@pytest.mark.parametrize(
    ("text", "american", "european"),
    [
        (" 12\u00a0", 12, 12),
        ("-1.5", -1.5, NAN),
        ("−1,5", NAN, -1.5),
        ("1,234", 1234, 1.234),
        ("0.123", 0.123, NAN),
        ("1,234,567.5", 1234567.5, NAN),
        ("1.234.567,5", NAN, 1234567.5),
        ("12,34,567", 1234567, NAN),
        ("1 234,5", NAN, 1234.5),
        ("1'234.50", 1234.5, NAN),
        ("-$3", -3, -3),
        ("3,5 €", NAN, 3.5),
        ("($1,200.00)", -1200, NAN),
        (" $(1,200.00)", -1200, NAN),
        ("$ (12)", -12, -12),
        ("1.234,50-", NAN, -1234.5),
        ("1.234-", -1.234, -1234),
        ("–1.5", -1.5, NAN),
        ("1’234.50", 1234.5, NAN),
        ("1\u2009234,5", NAN, 1234.5),
        *((text, NAN, NAN) for text in ["2-", "-2.5-", "(12", "12)", "()", "(-1)", "1.5-2"]),
        ("45 %", 0.45, 0.45),
        (".5E+1", 5, NAN),
        ("TRUE", 1, 1),
        ("false", 0, 0),
        *((text, NAN, NAN) for text in ["", "-", "1e", "1e999", "1.2.3", "12 3", "2024-01-01", "3+", "--1"]),
    ],
)
def test_number_spellings(text, american, european):
    np.testing.assert_array_equal(np.ravel(Readings.of_numbers(cells([text]))), [american, european])


def test_numbers_agree_with_python():
    random = np.random.default_rng(0)
    values = random.normal(size=3000) * 10.0 ** random.integers(-300, 300, 3000)
    long = [repr(value) for value in values.tolist()] + ["1" * 30, "0." + "0" * 30 + "7"]
    np.testing.assert_allclose(Readings.of_numbers(cells(long)).american[0], list(map(float, long)), 1e-15)
    short = [f"{value:.6f}" for value in random.normal(size=3000) * 1000]
    assert Readings.of_numbers(cells(short)).american[0].tolist() == list(map(float, short))


@pytest.mark.parametrize(
    ("form", "way"),
    [
        ("%Y-%m-%d", 0),
        ("%Y-%m", 0),
        ("%Y/%m/%d %H:%M", 1),
        ("%Y-%m-%dT%H:%M:%S.%fZ", 0),
        ("%Y-%m-%d %H:%M:%S%z", 0),
        ("%m/%d/%Y %I:%M:%S %p", 0),
        ("%m/%d/%y", 0),
        ("%d.%m.%Y", 1),
        ("%d-%b-%y", 0),
        ("%B %d, %Y", 1),
        ("%a, %d %b %Y %H:%M:%S %z", 0),
        ("%Y年%m月%d日", 0),
        ("%Y年%m月%d日%H时%M分%S秒", 0),
        ("%m/%d/%Y %I %p", 0),
        ("%d.%m.%Y %H.%M", 1),
        ("%H:%M %d-%m-%Y", 1),
        ("%a %b %d %H:%M:%S %z %Y", 0),
        ("%a %b %d %H:%M:%S %Y %z", 0),
    ],
)
def test_dates_agree_with_strptime(form, way):
    start = datetime(1969, 6, 1, tzinfo=timezone(-timedelta(hours=3, minutes=30)))
    steps = np.random.default_rng(0).integers(0, 3_000_000_000, 300).tolist()
    texts = [(start + timedelta(seconds=step)).strftime(form) for step in steps]
    parsed = [datetime.strptime(text, form) for text in texts]
    expected = [moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() for moment in parsed]
    assert Readings.of_dates(cells(texts))[way][0].tolist() == expected


def test_half_days_with_points():
    seconds = Readings.of_dates(cells(["1/1/1970 9:30 a.m.", "1/1/1970 9 P.M."])).american
    assert (seconds / 3600).tolist() == [[9.5, 21]]


def test_what_is_no_date():
    texts = ["2023-02-29", "13/13/2020", "3:1", "May", "1.2.10", "555-123-4567", "2020", "route 1/2/2020"]
    texts += ["10.12.20.11", "10.12.20.11.5", "01 12 20 11"]
    assert Readings.of_dates(cells(texts)).unreadable().all()


def test_date_parts_name_the_weekday_and_month():
    moments = [datetime(1965, 3, 9, 6), datetime(2024, 2, 29, 6), None]
    parts = date_parts(typed_numbers([pa.array(moments, pa.timestamp("ns"))]))
    for moment, column in zip(moments[:2], parts.T, strict=False):
        on = [name for name, value in zip(DATE_PARTS, column, strict=True) if value == 1]
        assert on == [" (time of day, sine)", f"={moment:%A}", f"={moment:%B}"]
    assert np.isnan(parts[:, 2]).all()


def test_sliced_arrays_with_nulls():
    np.testing.assert_array_equal(typed_numbers([pa.array([1, None, 3, 4]).slice(1, 2)]), [[NAN, 3]])
    found = Cells.of([pa.array(["a", None, " c\u3000"]).slice(1), pa.array([7, None])])
    assert [[found.text(i, j) for j in range(2)] for i in range(2)] == [["", "c"], ["7", ""]]


def test_random_text_is_trimmed_as_python_trims_and_never_reads_as_infinity():
    random = np.random.default_rng(1)
    alphabet = list("0123456789.,-+eE:/ %()€年aTZ\u3000😀")
    texts = ["".join(random.choice(alphabet, random.integers(0, 12))) for _ in range(3000)]
    found = cells(texts)
    assert [found.text(0, row) for row in range(len(texts))] == [text.strip() for text in texts]
    assert not np.isinf([Readings.of_numbers(found), Readings.of_dates(found)]).any()
