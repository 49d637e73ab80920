from pathlib import Path
from typing import Any

import click

from rosenblatt.cli.models import load_model, model_argument
from rosenblatt.cli.printing import json_option, say, say_json, table
from rosenblatt.cli.summary import facts_of, role_lines, score_lines, size_line
from rosenblatt.files.wording import counted, listed


@click.command(short_help="Show a model's columns and strongest weights.")
@model_argument
@click.option("--top", type=click.IntRange(1), default=10, metavar="N", help="Show N features a class. By default 10.")
@json_option
def inspect(model_path: Path, top: int, as_json: bool) -> None:
    """Show what a model was trained on, and the features that speak most for each class.

    \b
    Example:
      rosenblatt inspect penguins.model --top 5
    """
    from rosenblatt.tables.model import TableModel

    model = load_model(model_path)
    if isinstance(model, TableModel):
        facts, lines = facts_of(model), [*role_lines(model), size_line(model), *score_lines(model)]
        strongest = model.top_features(top)
    else:
        from rosenblatt.estimators.on_files import EstimatorOnFiles  # It loads scikit-learn.

        adapted = EstimatorOnFiles(model)
        facts, lines = _describe(model, adapted.classes.names)
        strongest = adapted.top_features(top)

    if as_json:
        named = {label: [feature._asdict() for feature in features] for label, features in strongest.items()}
        say_json({**facts, "top_features": named})
        return
    for label, features in strongest.items():
        lines += ["", *table([(f"for class {label}", "weight"), *((f"  {name}", f"{w:.4g}") for name, w in features)])]
    say(*lines)


def _describe(estimator: Any, classes: list[str]) -> tuple[dict[str, Any], list[str]]:
    facts = {"estimator": " ".join(repr(estimator).split()), "features": estimator.n_features_in_, "classes": classes}
    lines = [f"{facts['estimator']} with {counted(facts['features'], 'feature')}. Classes: {listed(classes)}."]
    if hasattr(estimator, "support_"):
        facts["support_vectors"] = len(estimator.support_)
        lines.append(f"It has {counted(facts['support_vectors'], 'support vector')}.")
    return facts, lines
