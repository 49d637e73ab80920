"""Read a sheet of an Excel workbook, as the text that saving it as CSV would give."""

import contextlib
import datetime
import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import dropwhile, islice
from typing import IO, Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from rosenblatt.files import model_file
from rosenblatt.files.batches import Batch, InputError
from rosenblatt.files.content import Content
from rosenblatt.files.layout import find_layout
from rosenblatt.files.limits import MAX_SHEET_CELLS, MAX_WORKBOOK_BYTES
from rosenblatt.files.names import name_key
from rosenblatt.files.options import ReadOptions
from rosenblatt.files.reader import Reader
from rosenblatt.files.records import Record
from rosenblatt.files.rows import BatchMaker, Rows
from rosenblatt.files.wording import counted, excerpt, listed

_BATCH_CELLS = 250_000
_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d{1,10})"[^>/]*>')


def _cell_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float):
        text = repr(value).removesuffix(".0")
        # "1.234" would be a thousand and more beside text cells with decimal commas.
        return f"{text}0" if text[-4:-3] == "." and 1 <= abs(value) < 1000 else text
    if isinstance(value, datetime.timedelta):
        return _cell_text(value.total_seconds())
    if isinstance(value, CellError):
        return value.value
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return str(value)


def _cells_spanned(sheet: IO[bytes]) -> int:
    """The size of the rectangle from A1 that holds a sheet's filled cells."""
    rows, letters = 0, {b"A"}
    while piece := sheet.read(1 << 22):
        if cells := _FILLED_CELL.findall(piece):
            letters.update(column for column, _ in cells)
            rows = max(rows, int(cells[-1][1]))
    last = max(letters, key=lambda column: (len(column), column))
    return rows * sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(last)))


class WorkbookReader(Reader):
    def __init__(self, content: Content, options: ReadOptions) -> None:
        super().__init__(content)
        self._skip_rows = options.skip_rows or 0
        self._share_read = 0.0
        file = content.seekable_file()
        with self._refusing_damage():
            if content.signature.startswith(b"PK"):
                with zipfile.ZipFile(file) as archive:
                    if model_file.HEADER in archive.namelist():
                        raise InputError(
                            f"{self.name}: this is a model file, not data. Check the order of the arguments."
                        )
                    self._check_size(archive)
            file.seek(0)
            self._sheet = self._choose_sheet(CalamineWorkbook.from_filelike(file), options.sheet)
        self._layout = find_layout(self._records(), options, self.name, "row")
        self.notes += self._layout.notes
        self._maker = BatchMaker(self._layout, self.notes)
        self.column_names = self._maker.names
        self.has_header = self._layout.header is not None
        margin = (self._sheet.start or (0, 0))[1]
        if margin and not self.has_header and len(self.column_names) < len(options.known_columns):
            self.notes.append(
                f"{self.name}: left out {counted(margin, 'empty column')} before the table, and matched the others "
                "by position. If an empty one is a feature, add a header."
            )

    def describe(self) -> str:
        header = f"header in row {self._layout.first_line}" if self.has_header else "no header"
        return f"workbook, sheet {excerpt(self._sheet.name)}, {header}"

    @property
    def stored_bytes_read(self) -> int:
        return round(self.content.known_stored_bytes * self._share_read)

    def batches(self) -> Iterator[Batch]:
        return self._maker.batches(self._parts())

    def _parts(self) -> Iterator[Rows]:
        records = dropwhile(lambda record: record.line < self._layout.data_line, self._records())
        last_row = (self._sheet.end or (0, 0))[0] + 1
        while part := list(islice(records, _BATCH_CELLS // self._layout.usual_width + 1)):
            self._share_read = part[-1].line / last_row
            yield self._maker.gather(part, is_last=part[-1].line == last_row)
        self._share_read = 1.0

    def _records(self) -> Iterator[Record]:
        """calamine yields the empty rows above the first filled cell, but not the empty columns before it."""
        with self._refusing_damage():
            rows: Iterator[list[Any]] = self._sheet.iter_rows(preserve_errors=True)
            for row, values in islice(enumerate(rows, 1), self._skip_rows, None):
                yield Record(row, list(map(_cell_text, values)))

    @contextlib.contextmanager
    def _refusing_damage(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except BaseException as error:
            expected = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
            # A panic in calamine's Rust code arrives as a class that cannot be imported.
            if not isinstance(error, expected) and type(error).__name__ != "PanicException":
                raise
            raise InputError(
                f"{self.name}: the workbook is damaged, cut short or locked ({error}). "
                "If this is a zip archive of other files, unpack it first."
            ) from None

    def _check_size(self, archive: zipfile.ZipFile) -> None:
        """calamine allocates a sheet's whole rectangle, and aborts if it cannot."""
        if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise InputError(
                f"{self.name}: the workbook unpacks to more than the limit of {MAX_WORKBOOK_BYTES >> 30} GB. "
                "Save the sheet as CSV."
            )
        for member in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", member):
                with archive.open(member) as sheet:
                    if _cells_spanned(sheet) > MAX_SHEET_CELLS:
                        raise InputError(
                            f"{self.name}: a sheet spans more than the limit of {MAX_SHEET_CELLS:,} cells. "
                            "Delete any stray cell far from the table, or save the sheet as CSV."
                        )

    def _choose_sheet(self, workbook: CalamineWorkbook, wanted: str | None) -> CalamineSheet:
        names = workbook.sheet_names
        if wanted is not None:
            by_position = {str(position): name for position, name in enumerate(names, 1)}
            name = (by_position | {name_key(name): name for name in names}).get(name_key(wanted))
            if name is None:
                raise InputError(f"{self.name}: there is no sheet {excerpt(wanted)}, only {listed(names)}.")
            candidates = [name]
        else:
            candidates = [
                sheet.name
                for sheet in workbook.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
            ]
        # A cover sheet or notes often come first, so a sheet of one column is taken only if none has more.
        chosen = None
        for name in candidates:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            if sheet.height > 1 and sheet.width > 1:
                chosen = sheet
                break
            chosen = chosen or (sheet if sheet.height else None)
        if chosen is None:
            raise InputError(f"{self.name}: there are only empty cells.")
        if others := [name for name in candidates if name != chosen.name]:
            self.notes.append(
                f"{self.name}: read the sheet {excerpt(chosen.name)}, not {listed(others)}. Choose with --sheet."
            )
        return chosen
