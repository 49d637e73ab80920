"""The commands as whole processes with a warm cache, beside scripts that do the same job in 5 epochs.

The large files repeat 20 MB of random rows. Vowpal Wabbit gets them in its own format, trains a hinge loss by plain
SGD, and writes its cache in the first pass. The scripts use float32, and pandas the faster of its two CSV engines.
Without --data, random text stands in for 20 newsgroups.
"""

import gzip
import sys
from functools import partial
from pathlib import Path

from benchmarks import files, harness, peers
from benchmarks.harness import Figure

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
SVMLIGHT_BYTES, CSV_BYTES, TEXT_BYTES = 200e6, 100e6, 20e6

_START = "import pickle, sys\nimport numpy as np\nfrom sklearn.linear_model import Perceptron\n"
_END = '\npickle.dump((features, Perceptron(max_iter=5, tol=None, n_jobs=-1).fit(X, y)), open(sys.argv[2], "wb"))'
SVMLIGHT_SCRIPT = """from sklearn.datasets import load_svmlight_file
features, (X, y) = None, load_svmlight_file(sys.argv[1], dtype=np.float32)
X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)"""
CSV_SCRIPT = """import pandas as pd
from sklearn.preprocessing import StandardScaler
table, features = pd.read_csv(sys.argv[1], engine=sys.argv[3]), StandardScaler(copy=False)
y = table.pop("label").to_numpy()
X = features.fit_transform(table.to_numpy(np.float32))"""
TEXT_SCRIPT = """import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
table, features = pd.read_csv(sys.argv[1]), TfidfVectorizer(sublinear_tf=True, dtype=np.float32)
X, y = features.fit_transform(table["text"]), table["label"].to_numpy()"""


def _command(*arguments):
    return partial(harness.run, *harness.ROSENBLATT, *arguments)


def _script(bench, code, path, *more):
    return partial(harness.run_python, _START + code + _END, path, bench.scratch / "theirs", *more)


def _train(bench, path):
    return _command("train", path, "-o", bench.scratch / "model", "--epochs", 5)


def _timed(bench, job, *arguments):
    return Figure(job, bench.seconds(_command(*arguments)), "s")


def _svmlight(bench):
    size, job = bench.size(SVMLIGHT_BYTES), "train on 200 MB of svmlight"
    _, lines = files.svmlight_lines(bench, bench.size(files.ROUND))
    path = files.write_repeated(bench.scratch / "rows.svm", "", lines, size)
    yield bench.race(job, _train(bench, path), {"a scikit-learn script": _script(bench, SVMLIGHT_SCRIPT, path)}, 4)
    if peers.optional("vowpalwabbit"):
        theirs = files.write_repeated(
            bench.scratch / "rows.vw", "", [line.replace(" ", " | ", 1) for line in lines], size
        )
        options = "--quiet", "--sgd", "--loss_function", "hinge", "--holdout_off", "-b", 16, "--passes", 5, "-c", "-k"
        command = sys.executable, "-m", "vowpalwabbit", "-d", theirs, "-f", bench.scratch / "theirs", *options
        yield bench.race(job, _train(bench, path), {"Vowpal Wabbit": partial(harness.run, *command)}, 2)
    yield _timed(
        bench, "predict 200 MB of svmlight", "predict", bench.scratch / "model", path, "-o", bench.scratch / "out"
    )


def _numbers(bench):
    header, lines = files.number_lines(bench, bench.size(files.ROUND))
    path = files.write_repeated(bench.scratch / "numbers.csv", header, lines, bench.size(CSV_BYTES))
    scripts = {f"pandas ({name}) and scikit-learn": _script(bench, CSV_SCRIPT, path, name) for name in ("c", "pyarrow")}
    yield bench.race("train on 100 MB of numeric CSV", _train(bench, path), scripts, 2)
    model, out = bench.scratch / "model", bench.scratch / "out"
    yield _timed(bench, "predict --proba 100 MB of numeric CSV", "predict", model, path, "--proba", "-o", out)
    yield _timed(bench, "evaluate 100 MB of numeric CSV", "evaluate", model, path)
    yield _timed(bench, "update with 100 MB of numeric CSV", "update", model, path, "-o", out)


def _text(bench):
    path, size = bench.scratch / "text.csv", bench.size(TEXT_BYTES)
    if bench.data:
        path.write_bytes(gzip.decompress((bench.data / "20newsgroups" / "train.csv.gz").read_bytes()))
    else:
        files.write_repeated(path, *files.text_lines(bench, size, 20), size)
    job = f"train on {'20 newsgroups' if bench.data else '20 MB of text'} from CSV"
    yield bench.race(job, _train(bench, path), {"TfidfVectorizer and Perceptron": _script(bench, TEXT_SCRIPT, path)}, 2)


def _small_files(bench):
    wine, book, model = EXAMPLES / "wine.csv", EXAMPLES / "book.csv", bench.scratch / "wine.model"
    yield Figure("--help", bench.seconds(_command("--help")), "s", at_most=0.15)
    peer = {"import sklearn.linear_model": partial(harness.run_python, "import sklearn.linear_model")}
    yield bench.race("train on a small file", _command("train", wine, "-o", model), peer, 1)
    yield bench.race("predict a small file", _command("predict", model, wine), peer, 1)
    yield _timed(bench, "inspect a small model", "inspect", model)
    if peers.optional("onnx"):
        yield _timed(bench, "export a small model", "export", model, "-o", bench.scratch / "wine.onnx")
    yield _timed(bench, "trace three points", "trace", book)
    yield _timed(bench, "separable on a small file", "separable", wine, "--positive", 1)
    yield _timed(bench, "plot a small file", "plot", wine, "--model", model, "-o", bench.scratch / "wine.png")


def run(bench):
    for part in (_small_files, _svmlight, _numbers, _text):
        yield from part(bench)
