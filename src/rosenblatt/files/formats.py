"""Tell a file's format and open the reader for it. Each reader's libraries are imported only if it is used."""

import re
from pathlib import PurePath

from rosenblatt.files.batches import InputError
from rosenblatt.files.content import Content
from rosenblatt.files.options import Format, ReadOptions
from rosenblatt.files.reader import Reader
from rosenblatt.files.text import Text

_SIGNATURES: dict[bytes, Format] = {b"PAR1\x15": "parquet", b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xlsx"}
_SVMLIGHT_SUFFIXES = {".svm", ".svmlight", ".libsvm"}
_TABLE_SUFFIXES = {".csv", ".tsv"}
_UNREAD_FORMATS = {
    "JSON": re.compile(rb'\s*(?:\[\s*)?\{\s*"[^"]*"\s*:'),
    "ARFF": re.compile(rb"(?:\s|%[^\r\n]*+)*+@relation\s", re.I),
}

_NUMBER = rb"[-+]?[\d.]+(?:[eE][-+]?\d+)?"
# Loose, so that a faulty line gets the svmlight reader's message instead of being read as a table.
_SEVERAL_PAIRS = re.compile(rb"(?:[^\s:]+\s+)?(?:(?:qid|-?\d+):[^\s:]*(?:\s+|$)){2,}+")
_ONE_PAIR = re.compile(rb"(?:" + _NUMBER + rb"\s+)?-?\d+:[-+.\w]*")


def _is_svmlight(text: Text, name: str, options: ReadOptions) -> bool:
    suffixes = set(PurePath(name.lower()).suffixes[-2:])
    if options.delimiter is not None:
        return False
    if suffixes & _SVMLIGHT_SUFFIXES:
        return True
    # The first words of a line tell as much as all of them.
    lines = re.finditer(rb"(?:\A|[\r\n])[ \t]*+([^#\s][^#\r\n]*+)", text.head.data)
    starts = [b" ".join(line[1].split(None, 6)[:6]) for _, line in zip(range(200), lines, strict=False)]
    starts = [start for start in starts if not re.fullmatch(_NUMBER, start)]
    sparse = sum(bool(_SEVERAL_PAIRS.fullmatch(start)) for start in starts)
    # A lone pair could be a time of day, so it counts only where nothing else speaks for a table.
    if sparse or not (suffixes & _TABLE_SUFFIXES or options.known_columns or options.header):
        sparse += sum(bool(_ONE_PAIR.fullmatch(start)) for start in starts)
    return 2 * sparse > len(starts) or (2 * sparse == len(starts) > 0 and b":" in starts[0])


def open_reader(path: str, options: ReadOptions) -> Reader:
    content = Content(path)
    signed = (format_ for start, format_ in _SIGNATURES.items() if content.signature.startswith(start))
    format_ = options.format or next(signed, None)
    if format_ == "parquet":
        from rosenblatt.files.parquet import ParquetReader

        return ParquetReader(content)
    if format_ == "xlsx":
        from rosenblatt.files.workbook import WorkbookReader

        return WorkbookReader(content, options)

    text = Text(content, options)
    if text.head.is_last and not text.head.data.strip():
        below = f" below line {options.skip_rows}" if options.skip_rows else ""
        raise InputError(f"{content.name}: the file is empty{below}.")
    for name, start in _UNREAD_FORMATS.items():
        if format_ is None and options.delimiter is None and start.match(text.head.data):
            raise InputError(
                f"{content.name}: the file looks like {name}, which is not read. Save it as CSV or Parquet; "
                "if it is delimited text, give --input-format csv."
            )
    if format_ == "svmlight" or (format_ is None and _is_svmlight(text, path, options)):
        from rosenblatt.files.svmlight import SvmlightReader

        return SvmlightReader(content, text)

    from rosenblatt.files.delimited import DelimitedReader

    return DelimitedReader(content, text, options)
