"""A progress bar on standard error that appears only once the work has proved long."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from rosenblatt.cli.printing import note, percent

if TYPE_CHECKING:
    from rosenblatt.files.source import Source
    from rosenblatt.tables.progress import ProgressEvent
    from rosenblatt.tables.scoring import Scored

SECONDS_UNTIL_BAR, SECONDS_BETWEEN_LINES = 1.0, 5.0
_SECONDS_BETWEEN_UPDATES = 0.1


class Bar(ExitStack):
    """Shows rows, their rate and the running accuracy. A log file gets a line now and then in place of the bar."""

    def __init__(self, hidden: bool = False) -> None:
        super().__init__()
        self._hidden, self._on_terminal = hidden, sys.stderr.isatty()

        self._due = time.monotonic() + (SECONDS_UNTIL_BAR if self._on_terminal else SECONDS_BETWEEN_LINES)
        self._stage = ""
        self._display: Any = None

    def show(self, event: ProgressEvent) -> None:
        now = time.monotonic()
        if event.stage != self._stage:
            # A resumed job starts with rows that took no time.
            self._stage, self._first_rows, self._started = event.stage, event.rows, now
        if now < self._due or self._hidden:
            return
        self._due = now + (_SECONDS_BETWEEN_UPDATES if self._on_terminal else SECONDS_BETWEEN_LINES)
        facts = [f"{event.rows:,} rows"]
        if event.rows > self._first_rows and now > self._started:
            facts.append(f"{(event.rows - self._first_rows) / (now - self._started):,.0f} rows/s")
        if event.accuracy is not None:
            facts.append(f"accuracy {percent(event.accuracy)}")
        if self._on_terminal:
            self._draw(event, ", ".join(facts))
        else:
            note(f"{event.stage}{'' if event.fraction is None else f' {event.fraction:.0%}'}: {', '.join(facts)}")

    def follow(self, parts: Iterable[Scored], source: Source) -> Iterator[Scored]:
        from rosenblatt.tables.progress import ProgressEvent

        rows = 0
        for part in parts:
            yield part
            rows += len(part.scores)
            self.show(
                ProgressEvent("reading", rows, source.bytes_read / source.total_bytes if source.total_bytes else None)
            )

    def _draw(self, event: ProgressEvent, facts: str) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn

        if self._display is None:
            columns = "{task.description}", BarColumn(20), TaskProgressColumn(), "{task.fields[facts]}"
            display = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._task = display.add_task(event.stage, total=None, facts=facts)
            self._display = self.enter_context(display)
        total = None if event.fraction is None else 1
        self._display.update(self._task, description=event.stage, total=total, completed=event.fraction, facts=facts)
