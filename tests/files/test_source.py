import bz2
import gzip
import lzma
import os
import subprocess
import sys
import threading

import pytest

from rosenblatt.files.batches import InputError
from rosenblatt.files.source import Source

ROWS = [[str(i * 7919 % 1009), "ab"[i % 2]] for i in range(2000)]
TABLE = ("x,y\n" + "".join(f"{x},{y}\n" for x, y in ROWS)).encode()
each_compression = pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])


@each_compression
def test_joined_archives_in_a_file_and_a_pipe(read, pipe_in, compress):
    packed = compress(TABLE[:1001]) + compress(b"") + compress(TABLE[1001:]) + bytes(8)
    pipe_in(packed)
    assert read(packed).rows == read(["-"]).rows == ROWS


@each_compression
def test_cut_and_damaged_archives_are_refused(read, compress):
    first, second = compress(TABLE), compress(TABLE[4:])
    with pytest.raises(InputError, match=r"line 2002: the \w+ archive is cut short"):
        read(first + second[:12])
    with pytest.raises(InputError, match=r"line \d+: the \w+ archive is cut short"):
        read(first[:-3])
    with pytest.raises(InputError, match=r"line 2002: the \w+ archive is damaged"):
        read(first + b"?" + second[1:])


def test_files_are_matched_by_name(read, write):
    paths = [write("x,y\n1,a\n", "1"), write(" Y ;X\nb;2\n", "2"), write("x,y\n", "3"), write("3,a\n", "4")]
    table = read(paths, numbers=["x"])
    assert (table.names, table.rows) == (["x", "y"], [[1, "a"], [2, "b"], [3, "a"]])
    assert "4 has no header" in table.notes


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        ("x,y\n1,2\n", "x,z\n1,2\n", "it lacks 'y' and adds 'z'"),
        ("1,2\n", "1,2,3\n", "has 3 columns, but .* has 2"),
        ("1,2\n", "x,y\n1,2\n", "has a header, but"),
        ("x,y\n1,2\n", "1 1:1 2:1\n", "is svmlight, but .* is a table"),
    ],
)
def test_mismatched_files_are_refused(read, write, first, second, cause):
    with pytest.raises(InputError, match=cause):
        read([write(first, "1"), write(second, "2")])


def test_missing_empty_and_folder(write, tmp_path):
    for path, cause in [(tmp_path / "no", "No such file"), (write(" \n"), "is empty"), (tmp_path, "a folder")]:
        with pytest.raises(InputError, match=cause):
            Source(path)


@pytest.mark.usefixtures("small_blocks")
def test_each_pass_gives_the_same_batches_and_progress(write):
    source = Source([write(TABLE + b"\n", "d[1].csv"), write(gzip.compress(TABLE), "d1.csv")])
    passes = [[(len(batch), source.bytes_read) for batch in source] for _ in range(2)]
    assert passes[0] == passes[1]
    progress = [bytes_read for _, bytes_read in passes[0]]
    assert progress == sorted(progress)
    assert progress[0] < progress[-1] == source.total_bytes
    assert len(source.notes) == 1
    assert source.describe().endswith("text separated by commas, UTF-8, header on line 1, gzip-compressed")


@pytest.mark.usefixtures("small_blocks")
def test_reading_ahead_is_bounded(write):
    source = Source(write(TABLE + TABLE[4:] * 200))  # Python itself buffers 128 KB.
    batches = iter(source)
    next(batches), next(batches)
    assert source.bytes_read < source.total_bytes / 10


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read_once(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[TABLE], daemon=True).start()
    source = Source(pipe)
    assert (source.total_bytes, sum(map(len, source))) == (None, len(ROWS))
    with pytest.raises(InputError, match="only once"):
        list(source)


@pytest.mark.parametrize(
    ("content", "unused"),
    [('T\nx,y\n1,"a\nb"\n,\n \nx,y\n2,b\n3,Total\n', "numba"), ("1 1:1 2:1\n", "pyarrow")],
)
def test_only_the_libraries_in_use_are_imported(write, content, unused):
    script = "import sys; from rosenblatt.files.source import Source; [b.place(0) for b in Source(sys.argv[1])]"
    command = [sys.executable, "-c", script + "; print(*sys.modules)", write(content)]
    imported = set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    assert not imported & {unused, "pandas", "sklearn", "pyarrow.parquet", "python_calamine"}


@pytest.mark.parametrize("content", ['{"x": 1, "y": "a"}\n{"x": 2, "y": "b"}\n', '[\n {\n  "x": 1\n }\n]\n'])
def test_json_is_not_split_at_its_commas(read, content):
    with pytest.raises(InputError, match="looks like JSON"):
        read(content)
    assert read(content, format="csv").rows


@pytest.mark.parametrize("start", ["@relation iris\n", "% Iris, by Fisher\r\n%\r\n\r\n@RELATION\tiris\r\n"])
def test_arff_is_named(read, start):
    with pytest.raises(InputError, match="looks like ARFF"):
        read(start + "@attribute x numeric\n@attribute class {a,b}\n@data\n1,a\n2,b\n")


def test_full_width_commas_are_named_unless_they_are_text(read):
    rows = "3,3,1\n4,3,1\n\n1,1,-1\n".replace(",", "\N{FULLWIDTH COMMA}")
    for options in ({}, {"encoding": "gbk"}, {"known_columns": ("a", "b", "label")}):
        with pytest.raises(InputError, match="full-width commas"):
            read(rows.encode(options.get("encoding", "utf-8")), **options)
    reviews = ["好吃\N{FULLWIDTH COMMA}很快", "太慢\N{FULLWIDTH COMMA}凉了"]
    assert read("\n".join(reviews), known_columns=("review", "label")).rows == [[review] for review in reviews]
