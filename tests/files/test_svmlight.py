import io

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from rosenblatt.files.batches import InputError
from rosenblatt.files.options import ReadOptions
from rosenblatt.files.source import Source


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("seed", range(4))
def test_agrees_with_scikit_learn(write, seed):
    rng = np.random.default_rng(seed)
    dense = rng.normal(size=(200, 30)) * 10.0 ** rng.integers(-44, 37, (200, 30)) * (rng.random((200, 30)) < 0.1)
    file = io.BytesIO()
    query_ids = np.arange(200) if seed % 2 else None
    dump_svmlight_file(dense, rng.integers(-2, 3, 200), file, zero_based=seed < 2, query_id=query_ids, comment="x")
    path = write(file.getvalue())
    X, y = load_svmlight_file(path, zero_based=True, dtype=np.float32)

    batches = list(Source(path))
    assert max(batch.n_features for batch in batches) == X.shape[1]
    ours = sp.vstack([sp.csr_array((b.values, b.indices, b.indptr), (len(b), X.shape[1])) for b in batches])
    np.testing.assert_array_equal(ours.toarray(), X.toarray())
    np.testing.assert_array_equal(np.concatenate([batch.labels for batch in batches]), y)


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_labels_comments_and_empty_rows(write, line_break, encoding):
    lines = ["# é", "+1 0:1 5:2 # 7:7", "", "  1.0\tqid:3\t2:.5 ", "1", "3:1#x", "-1e0 9:1 4:1"]
    source = Source(write(line_break.join(lines).encode(encoding)))
    (batch,) = source
    np.testing.assert_array_equal(batch.labels, [1, 1, 1, np.nan, -1])
    assert batch.indptr.tolist() == [0, 2, 3, 3, 4, 6]
    assert batch.indices.tolist() == [0, 5, 2, 3, 9, 4]
    assert [batch.place(row)[-6:] for row in range(5)] == [f"line {line}" for line in (2, 4, 5, 6, 7)]
    assert source.notes[0].endswith("skipped 1 empty line.")


def test_long_digit_strings(write):
    cells = [
        "0." + "0" * 40 + "15",
        "1" * 38,
        "0" * 50 + "2." + "3" * 400,
        "1e-" + "9" * 30,
        "0e999",
        "1" * 400 + "e-399",
    ]
    (batch,) = Source(write("1 " + " ".join(f"{i}:{cell}" for i, cell in enumerate(cells)), "x.svm"))
    np.testing.assert_array_equal(batch.values, np.array([float(cell) for cell in cells], np.float32))


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1 4294967296:1", "the feature index in '4294967296:1' is above the limit"),
        ("1 18446744073709551617:1", "the feature index"),
        ("1 2:nan", "the value in '2:nan' is not a finite number"),
        ("1 2:-inf", "the value in '2:-inf'"),
        ("1 2:", "the value in '2:'"),
        ("1 2:0,5", "the value in '2:0,5'"),
        ("1 2:1e39", "the value in '2:1e39' is too large"),
        ("1 -2:1", "'-2:1' is not a pair"),
        ("1 2:1 3", "'3' is not a pair"),
        ("1,2 3:1", "the label '1,2'"),
        ("cat 3:1", "the label 'cat'"),
    ],
)
@pytest.mark.parametrize("lines_before", [1, 100])
def test_faults_are_refused_with_their_line(write, line, cause, lines_before):
    with pytest.raises(InputError, match=f"line {lines_before + 1}: {cause}"):
        list(Source(write("1 1:1 2:1\n" * lines_before + line)))


@pytest.mark.parametrize(
    ("content", "name", "kind"),
    [
        ("1 1:1\n0\n", "data", "svmlight"),
        ("1:1 2:1\n", "data", "svmlight"),
        ("1 1:1 2:1\n", "data.csv", "svmlight"),
        ("1\n0\n", "data.svm", "svmlight"),
        ("1\t12:30\n0\t13:45\n", "data.tsv", "table"),
        ("2024-01-02 10:30,5\n2024-01-03 11:30,6\n", "data", "table"),
        ("1 2 3\n4 5 6\n", "data", "table"),
    ],
)
def test_format_is_known_by_content(write, content, name, kind):
    assert Source(write(content, name)).kind == kind


def test_format_can_be_named(write):
    assert Source(write("1 1:1 2:1\n"), ReadOptions(format="csv")).kind == "table"
