"""Made-up data for these tests."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
from scipy import sparse

from rosenblatt import TableClassifier
from rosenblatt.tables.frames import sparse_batch
from rosenblatt.tables.model import TableModel

LABELS = {
    "int8": np.int8([-1, 1, 5]),
    "uint64": np.uint64([1, 2**63, 2**64 - 1]),
    "float32": np.float32([0, 1, 2]),
    "bool": np.array([False, True, True]),
    "text": np.array(["好评", "差评", "中"]),
    "bytes": np.array([b"a", b"b", b"\xff"]),
    "dates": np.array(["2020-01-01", "2021-01-01", "2022-01-01"], "datetime64[D]"),
    "strings": np.array(["a", "b", "好"], np.dtypes.StringDType()),
    "object text": np.array(["a\0", "b", "好"], object),
    "object ints": np.array([1, np.int16(2), 3.0], object),
    "object bools": np.array([False, True, True], object),
    "huge ints": np.array([2**70, 2**71, 2**72], object),
    "object dates": np.array([datetime.date(2020, 1, day) for day in (1, 2, 3)]),
    "decimals": np.array([Decimal("1.50"), Decimal(2), Decimal(3)]),
}


def rows(n_classes=3, n_rows=90, seed=0):
    random = np.random.RandomState(seed)
    y = random.randint(n_classes, size=n_rows)
    X = random.normal(size=(n_rows, 6)) + np.eye(6)[y] * 2
    return X * (random.rand(n_rows, 6) < 0.7), y


def table(n_rows=120, n_classes=3, seed=0):
    """Columns of every role, with gaps and a wild value."""
    random = np.random.RandomState(seed)
    y = random.randint(n_classes, size=n_rows)

    def hinting(*values):
        return np.array(values, object)[
            np.where(random.rand(n_rows) < 0.6, y, random.randint(len(values), size=n_rows))
        ]

    def gappy(values):
        return pd.Series(values).mask(random.rand(n_rows) < 0.1)

    seconds = random.randint(400, size=n_rows) * 86_400 + y * 20_000 + random.randint(30_000, size=n_rows)
    columns = {
        "row id": np.arange(n_rows) + seed * n_rows,
        "amount": gappy((random.normal(size=n_rows) + y).round(2) * 100),
        "island": gappy(hinting("Biscoe", "Dream", "Île Ronde")),
        "day": gappy(np.datetime64("2023-01-01T00:00:00") + seconds),
        "member": random.rand(n_rows) < 0.3 + 0.2 * y,
        "shop_id": hinting(7, 12, 30, 41).astype(int),
        "country": "NZ",
        "review": hinting("GREAT great food", "Awful, ΣΟΦΟΣ wait", "so-so 😀 Café")
        + hinting(" call 5551234 to book a table", " for $12 it's all we had", " ＯＫ and not much more"),
        "评论": hinting("味道很好，送餐很快，下次还来", "太难吃了，等了两个小时才到", "一般般吧，价格还算可以接受"),
    }
    frame = pd.DataFrame(columns)
    frame.loc[n_rows - 1, "amount"] = 999_999
    return frame, np.array(["good", "bad", "中"])[y]


def svmlight(seed=0):
    """Rows with two dense columns, rare ones of different scales, and gaps between the indices."""
    X, y = rows(seed=seed)
    random = np.random.RandomState(seed)
    rare = (random.rand(len(y), 30) < 0.1) * random.rand(len(y), 30) * np.repeat([0, 1, 500], 10)
    return sparse.csr_array(np.hstack([X[:, :2], rare])), y - 1


def svmlight_classifier(X, y):
    return TableClassifier.from_model(TableModel.train([sparse_batch(X, y)], epochs=5))
