"""Large input files, made by repeating a round of random lines. Each kind gives its header and its lines."""

import numpy as np
import pandas as pd

from benchmarks import datasets

ROUND = 20e6
_ROUND_MARK = b"@@@"


def svmlight_lines(bench, size):
    X, y = datasets.sparse_rows(size // 1000 + 20, 50_000, 80, seed=bench.random)
    pairs = list(map("{}:{:.4f}".format, (X.indices + 1).tolist(), X.data.tolist()))
    return "", [
        f"{2 * label - 1} {' '.join(pairs[a:b])}" for label, a, b in zip(y, X.indptr, X.indptr[1:], strict=False)
    ]


def number_lines(bench, size):
    X, y = datasets.dense(size // 370 + 20, 50, seed=bench.random)
    header, *lines = pd.DataFrame(X.round(4)).add_prefix("x").assign(label=y).to_csv(index=False).splitlines()
    return header + "\n", lines


def text_lines(bench, size, n_classes):
    """Common words, words of the row's class, and words that occur in this row only."""
    n_rows, random = size // 400 + 20 * n_classes, bench.random
    y, letters = random.integers(n_classes, size=n_rows), np.array(list("abcdefghijklmnopqrstuvwxyz"))
    words = np.array(["".join(word) for word in letters[random.integers(26, size=(20_000, 6))]], object)
    common = words[random.zipf(1.3, (n_rows, 40)) % len(words)]
    own = words[1000 + 100 * y[:, None] + random.integers(300, size=(n_rows, 8))]
    new = words[random.integers(len(words), size=(n_rows, 6))] + letters[random.integers(26, size=(n_rows, 6))]
    rows = np.hstack([common, own, new + _ROUND_MARK.decode()]).tolist()
    return "label,text\n", [f"class{label},{' '.join(row)}" for label, row in zip(y, rows, strict=True)]


def write_repeated(path, header, lines, size):
    body = "\n".join([*lines, ""]).encode()
    with path.open("wb") as file:
        file.write(header.encode())
        for count in range(max(round(size / len(body)), 1)):
            file.write(body.replace(_ROUND_MARK, b"%03d" % count))
    return path
