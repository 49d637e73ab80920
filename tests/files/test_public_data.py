import json

import pytest

from rosenblatt.files.batches import InputError
from rosenblatt.files.source import Source


@pytest.mark.parametrize(
    ("name", "rows", "columns", "has_header"),
    [
        ("iris/iris.csv", 150, 5, False),
        ("sonar/sonar.csv", 208, 61, False),
        ("banknote/banknote_authentication.csv", 1372, 5, False),
        ("penguins/penguins.csv", 344, 8, True),
        ("winequality/winequality-red.csv", 1599, 12, True),
        ("titanic/titanic.csv", 891, 12, True),
        ("adult/adult-train.csv.gz", 32_561, 15, False),
        ("spambase/spambase.data", 4601, 58, True),
        ("letter/letterdata.csv", 20_000, 17, True),
        ("sms_spam/sms.tsv", 5574, 2, False),
        ("waimai_10k/waimai_10k.csv", 11_987, 2, True),
        ("20newsgroups/test.csv.gz", 7532, 2, True),
        ("csvkit_examples/mac_newlines.csv", 2, 3, True),
        ("csvkit_examples/test_header_newline.csv", 1, 3, True),
        ("csvkit_examples/test_latin1.csv", 2, 3, True),
        ("csvkit_examples/test_utf16_big.csv", 2, 3, True),
        ("heart_scale/heart_scale", 270, 0, False),
        ("a9a/adult.trn.bz2", 32_561, 0, False),
        ("agaricus/agaricus.txt.train", 6513, 0, False),
        ("mq2008/test.txt.gz", 2874, 0, False),
    ],
)
def test_shapes(shared_data, name, rows, columns, has_header):
    source = Source(shared_data / name)
    assert (sum(map(len, source)), len(source.column_names), source.has_header) == (rows, columns, has_header)


@pytest.mark.parametrize("suite", ["csv-spectrum", "csv-test-data"])
def test_conformance_suites(shared_data, read, suite):
    answers = [path for path in (shared_data / suite).glob("json/*") if path.stem != "all-empty"]
    assert len(answers) > 10
    for answer in answers:
        table = read(next((shared_data / suite).glob(f"csv*/{answer.stem}.csv")))
        as_objects = [dict(zip(table.names, row, strict=True)) for row in table.rows]
        assert json.loads(answer.read_bytes()) in (as_objects, [table.names, *table.rows]), answer.stem


@pytest.mark.parametrize(
    "name", ["header-less-fields", "header-more-fields", "missing-quote", "quotes-with-unescaped-quote"]
)
def test_bad_files(shared_data, read, name):
    with pytest.raises(InputError, match="line 2"):
        read(shared_data / f"csv-test-data/csv/bad-{name}.csv")
