from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest

from rosenblatt.compiled.learning.layout import SparseRows
from rosenblatt.files.batches import Batch
from rosenblatt.tables.model import TableModel
from rosenblatt.tables.schema import TableOptions


def batches(columns, size=None, has_header=True):
    return [Batch(part, "t.csv", has_header) for part in pa.table(columns).to_batches(size)]


def train(columns, size=None, **options):
    return TableModel.train(batches(columns, size), TableOptions(**options))


def parse(model, source):
    return list(model.parser("predict").parse_all(batches(source) if isinstance(source, dict) else source))


def scores(model, source):
    return np.concatenate([model.scores(part) for part in parse(model, source)])


def predict(model, source):
    return np.array(model.classes.names)[model.predict(scores(model, source))].tolist()


def features(model, source):
    """The encoded rows, as a dense column for each feature name."""
    rows = model.encoder.encode(parse(model, source))
    if isinstance(rows, SparseRows):
        from scipy.sparse import csr_array

        rows = csr_array(rows[:3], rows.shape).toarray()
    return dict(zip(model.encoder.feature_names(range(rows.shape[1])), rows.T, strict=True))


def notes(model, kind):
    return " ".join(note.text for note in model.notes if note.kind == kind)


@pytest.fixture(scope="session")
def t():
    """Short ways to train on, and ask about, a dict of columns."""
    return SimpleNamespace(**{f.__name__: f for f in (batches, train, scores, predict, features, notes)})


@pytest.fixture
def mixed():
    """A table with every role, whose label depends on the number, the category and the text."""
    random, n = np.random.default_rng(0), 600
    amount = (random.normal(size=n) * 900 + 2000).round(2)
    island = random.choice(["Biscoe", "Dream", "Île Ronde"], n)
    mood = random.choice(["great", "awful"], n)
    filler = random.choice([f"w{i}" for i in range(80)], (n, 4))
    lead = (amount - 2000) / 900 + 1.5 * (island == "Dream") + np.where(mood == "great", 1, -1)
    return {
        "row id": list(range(n)),
        "amount": amount.tolist(),
        "island": island.tolist(),
        "day": (np.datetime64("2023-01-01") + random.integers(0, 700, n)).tolist(),
        "member": (random.random(n) < 0.5).tolist(),
        "review": [" ".join([word, *rest]) for word, rest in zip(mood, filler, strict=True)],
        "label": np.where(lead > 0.5, "yes", "no").tolist(),
    }
