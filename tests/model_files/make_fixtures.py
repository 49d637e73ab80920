"""Write a file of each kind in the current format, with what it must answer in every later release.

Run `python -m model_files.make_fixtures` in tests/ once for each new format version. Never rewrite old fixtures.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from model_files import samples
from scipy import sparse

from rosenblatt import KernelPerceptron, Perceptron, TableClassifier, save
from rosenblatt.files.model_file import VERSION
from rosenblatt.tables.saving import save_table_model

FOLDER = Path(__file__).parent / "fixtures"


def answers(model, X, y):
    """What a model says of some rows, and what it says after learning them."""
    found = {"labels": model.predict(X).tolist(), "scores": model.decision_function(X).tolist()}
    if isinstance(model, TableClassifier):
        found["probabilities"] = model.predict_proba(X).tolist()
    if hasattr(model, "partial_fit"):
        found["scores after learning"] = model.partial_fit(X, y).decision_function(X).tolist()
    return found


def cases():
    """The name, the model, and new rows with their labels."""
    (X, y), (new, labels) = samples.rows(), samples.rows(n_rows=12, seed=1)
    text = samples.LABELS["text"]
    stream = Perceptron(average=True, penalty="elasticnet", alpha=0.01, margin="auto", class_weight="balanced")
    wide = sparse.csr_array(np.pad(X, ((0, 0), (0, 344))))
    yield (
        "perceptron",
        stream.partial_fit(wide, text[y]),
        np.pad(new[:4], ((0, 0), (0, 344))).round(2),
        text[labels[:4]],
    )
    weights = {False: np.float32(2), True: 1}
    edited = Perceptron(class_weight=weights, early_stopping=True, random_state=np.random.RandomState(0))
    edited.fit(X, (y > 0).astype(object)).sparsify().set_params(early_stopping=False, shuffle=False).intercept_ += 1
    yield "perceptron-edited", edited, new, labels > 0
    short = {"max_iter": 2, "tol": None}
    yield "kernel", KernelPerceptron(**short).fit(X[:30], y[:30]), new, labels
    yield (
        "kernel-sparse",
        KernelPerceptron(kernel="poly", **short).fit(sparse.csr_array(X[:30]), y[:30] > 0),
        new,
        labels,
    )
    yield (
        "kernel-precomputed",
        KernelPerceptron(kernel="precomputed", **short).fit(X[:9] @ X[:9].T, y[:9]),
        new @ X[:9].T,
        labels,
    )
    more, later = samples.table(24, seed=1)
    more = more.astype(str).where(more.notna(), "n/a")
    more.loc[:1, ["amount", "island", "day", "shop_id"]] = [
        ["$1,200.5", " Dream", "3 Feb 2023", "7.0"],
        ["(12)", "new", "2023年2月1日", "?"],
    ]
    yield "table", TableClassifier(epochs=5).fit(*samples.table()), more, later
    rows, labels = samples.svmlight(seed=1)
    yield "svmlight", samples.svmlight_classifier(*samples.svmlight()), rows[:12].toarray().round(2), labels[:12]


def main():
    folder = FOLDER / f"version{VERSION}"
    folder.mkdir(parents=True)
    for name, model, X, y in cases():
        path = folder / f"{name}.npz"
        if name == "svmlight":
            save_table_model(model.model_, path)
        else:
            save(model, path)
        X = X.to_dict("list") if isinstance(X, pd.DataFrame) else X.tolist()
        record = {"X": X, "y": y.tolist(), "answers": answers(model, X, y.tolist())}
        path.with_suffix(".json").write_text(json.dumps(record, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
