from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rosenblatt.cli.models import first_index_option, model_argument, open_with_model
from rosenblatt.cli.printing import json_option, percent, say, say_json, table, tell_notes
from rosenblatt.cli.progress import Bar
from rosenblatt.cli.reading import Reading, file_options, files_argument, moved_target_option
from rosenblatt.files.wording import counted, listed

if TYPE_CHECKING:
    from rosenblatt.tables.evaluation import Evaluation

_LARGEST_MATRIX, _WIDEST_MATRIX, _CONFUSIONS_SHOWN = 30, 100, 20


@click.command(short_help="Score a model on labelled rows.")
@model_argument
@files_argument
@json_option
@moved_target_option
@first_index_option
@file_options
def evaluate(model_path: Path, files: tuple[str, ...], as_json: bool, first_index: int | None, **options: Any) -> None:
    """Print the accuracy, each class's precision, recall and F1, and the confusion matrix.

    \b
    Example:
      rosenblatt evaluate penguins.model test.csv
    """
    from rosenblatt.tables.evaluation import Evaluation
    from rosenblatt.tables.notes import Note
    from rosenblatt.tables.scoring import score_source

    reading = Reading(**options)
    model, source = open_with_model(model_path, files, reading, first_index)
    parser = model.parser("evaluate", reading.table_options())
    with Bar() as bar:
        result = Evaluation.of(model, bar.follow(score_source(model, parser, source), source), parser.statistics.labels)

    notes = parser.statistics.notes()
    if result.unknown:
        rows = counted(sum(result.confusion[label].total() for label in result.unknown), "row")
        told = f"The model never saw the labels {listed(result.unknown)} ({rows}, counted as wrong)."
        notes.append(Note("unknown labels", f"{told} It knows {listed(model.classes.names)}."))
    messages = tell_notes(source, notes)
    if as_json:
        say_json(
            {
                "rows": result.rows,
                "accuracy": result.accuracy,
                "baseline": result.baseline,
                "classes": {label: score._asdict() for label, score in result.by_class().items()},
                "confusion": result.confusion,
                "unknown_labels": result.unknown,
                "notes": messages,
            }
        )
        return
    scores = [
        (label, *(f"{ratio:.3f}" for ratio in score[:3]), f"{score.rows:,}")
        for label, score in result.by_class().items()
    ]
    say(
        f"Accuracy: {percent(result.accuracy)} ({counted(result.rows, 'row')}). "
        f"Majority baseline: {percent(result.baseline)}.",
        "",
        *table([("class", "precision", "recall", "F1", "rows"), *scores]),
        "",
        *_confusion_lines(result, [label for label, *_ in scores]),
    )


def _confusion_lines(result: Evaluation, labels: list[str]) -> list[str]:
    if len(labels) > _LARGEST_MATRIX:
        wrong = [(a, b, n) for a, row in result.confusion.items() for b, n in row.items() if a != b]
        commonest = sorted(wrong, key=lambda pair: -pair[2])[:_CONFUSIONS_SHOWN]
        rows = [("actual", "predicted", "rows"), *((a, b, f"{n:,}") for a, b, n in commonest)]
        return ["The commonest confusions (--json gives all):", *table(rows, text_columns=2)]

    columns = [label for label in labels if label not in result.unknown]
    numbered = sum(len(label) + 2 for label in columns) > _WIDEST_MATRIX
    header = [str(labels.index(label) + 1) for label in columns] if numbered else columns
    body = [
        (f"{i:>2} {label}" if numbered else label, *(f"{result.confusion[label][other]:,}" for other in columns))
        for i, label in enumerate(labels, 1)
    ]
    return ["Confusion matrix:", *table([("actual \\ predicted", *header), *body])]
