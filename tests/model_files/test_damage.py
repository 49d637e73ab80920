"""Damaged and crafted files. Set NUMBA_BOUNDSCHECK=1 to catch stray indices, and FUZZ_ROUNDS to search longer."""

import copy
import io
import json
import os
import pickle
import random
import tracemalloc
import warnings
import zipfile
import zlib

import numpy as np
import pytest
from model_files.make_fixtures import FOLDER, answers

from rosenblatt import load, save
from rosenblatt.files.model_file import read_model, write_model

FILES = sorted(FOLDER.glob("version1/*.npz"))
SMALLEST = min(FILES, key=lambda path: path.stat().st_size)
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "120"))


@pytest.fixture
def refusal(tmp_path):
    """The message with which a file of these bytes is refused."""

    def refused(data):
        (path := tmp_path / "bad.model").unlink(missing_ok=True)
        path.write_bytes(data)
        with pytest.raises(ValueError, match=r"bad\.model (is|has|holds) ") as caught:
            load(path)
        return str(caught.value)

    return refused


def crafted(changes, header=None, compression=zipfile.ZIP_STORED):
    """A valid file with other entries or header fields, under a checksum that matches."""
    with zipfile.ZipFile(FOLDER / "version1" / "perceptron.npz") as source:
        entries = {name: source.read(name) for name in source.namelist()}
    entries["model.json"] = json.dumps(json.loads(entries["model.json"]) | (header or {}))
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", compression) as archive:
        archive.comment = bytes(8)
        for name, data in (entries | changes).items():
            archive.writestr(name, data)
    body = buffer.getvalue()[:-8]
    return body + b"%08x" % zlib.crc32(body)


def npy(array=None, **header):
    buffer = io.BytesIO()
    if array is None:
        np.lib.format.write_array_header_1_0(buffer, {"fortran_order": False, **header})
    else:
        np.save(buffer, array)
    return buffer.getvalue()


def test_every_cut_is_refused(refusal):
    data = SMALLEST.read_bytes()
    assert all("damaged" in refusal(data[:length]) for length in range(len(data)))


def test_a_flipped_bit_in_any_byte_is_refused(refusal):
    data = SMALLEST.read_bytes()
    for at, byte in enumerate(data):
        assert "newer" not in refusal(data[:at] + bytes([byte ^ 1 << at % 8]) + data[at + 1 :])


def test_foreign_files_are_refused(refusal):
    np.savez(plain := io.BytesIO(), weights=np.ones(3))
    for data in (b"a,b\n1,2\n", pickle.dumps([1]), npy(np.ones(3)), plain.getvalue(), crafted({"model.json": "[]"})):
        assert "is not a rosenblatt model file" in refusal(data)
    assert "no kind of model" in refusal(crafted({}, {"kind": "Forest"}))


def test_a_newer_file_asks_for_an_upgrade_whatever_else_has_changed(refusal):
    data = crafted({}, {"version": 2, "facts": None}, zipfile.ZIP_DEFLATED)
    assert refusal(data[:-1] + b"?").endswith("version 1 that this release reads. Upgrade rosenblatt")


def test_crafted_files_are_refused_in_little_memory(refusal, tmp_path):
    (tmp_path / "control").write_bytes(crafted({}))
    assert load(tmp_path / "control").coef_.shape == (3, 350)
    weights, zeros = "training.learner.weights", bytes(20_000_000)
    files = [
        crafted({"bomb.npy": zeros}, compression=zipfile.ZIP_DEFLATED),
        crafted({"model.json": zeros}, compression=zipfile.ZIP_DEFLATED),
        crafted({"model.json": zeros}, compression=zipfile.ZIP_BZIP2),
        crafted({"model.json": "[" * 100_000}),
        crafted({"a.npy": npy(descr="<f8", shape=(2**20, 2**10))}),
        crafted({"a.npy": npy(descr="<U0", shape=(2**40,))}),
        crafted({"a.npy": npy(np.array([print]))}),
        crafted({"classes.values.npy": npy(np.uint32([1, 2, 2**31]).view("U1"))}),
        crafted({}, {"packed": {weights: {"shape": [3, 2**28], "order": "F"}}}),
        crafted({f"{weights}/starts.npy": npy(np.int64([0, 2**40, 18]))}),
        crafted({}, {"version": "1"}),
    ]
    tracemalloc.start()
    try:
        for data in files:
            refusal(data)
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


ODD_FACTS = [
    None, True, False, 0, 1, -1, 2, 625, 2**31, 2**62, 10**400, 0.5, -1e308, 1e308, 5e-324,
    "", "auto", "l1", "text", "date", "number", "target", "joint", "precomputed", "\ud800",
    [], [[]], [1], ["a"], {}, {"float": "nan"}, {"numpy": ["<U1", "ffffffff"]}, {"numpy": ["|O", "00" * 8]},
]  # fmt: skip


def mutate_facts(facts, chance):
    holder = facts
    while True:
        key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (isinstance(holder[key], dict | list) and holder[key] and chance.random() < 0.9):
            break
        holder = holder[key]
    if chance.random() < 0.15:
        del holder[key]
    else:
        alike = [odd for odd in ODD_FACTS if type(odd) is type(holder[key])]
        holder[key] = copy.deepcopy(chance.choice(chance.choice([alike, ODD_FACTS])))


def mutate_arrays(arrays, chance):
    name = chance.choice(sorted(arrays))
    array = arrays.pop(name)
    if array.size and array.dtype.kind in "iuf" and chance.random() < 0.6:
        odd = [0, -1, 1, 2, 3, 1000, 2**31 - 1, 2**62, array.max() + 1]
        odd += [np.nan, np.inf, 1e308, -1e308, 1e38, 1e-45, 5e-324] if array.dtype.kind == "f" else []
        arrays[name] = array.copy()
        where = chance.choice([chance.randrange(array.size), slice(None)])
        arrays[name].flat[where] = np.array(chance.choice(odd)).astype(array.dtype)
    elif chance.random() < 0.9:
        other = array.astype(chance.choice(["i4", "u8", "f4", "?"])) if array.dtype.kind != "U" else array.astype("U1")
        arrays[name] = chance.choice(
            [other, array[:-1], array[..., :0], array[::-1], array[None], array.T, np.concatenate([array, array])]
        )


@pytest.mark.parametrize("source", FILES, ids=lambda path: path.stem)
def test_a_mutated_model_is_refused_or_safe_to_use(source, tmp_path):
    record = json.loads(source.with_suffix(".json").read_text(encoding="utf-8"))
    kind, *parts = read_model(source)
    path, outcomes = tmp_path / "mutant", set()
    for seed in range(ROUNDS):
        chance, (facts, arrays) = random.Random(seed), copy.deepcopy(parts)
        with warnings.catch_warnings(action="ignore"):  # Absurd numbers overflow.
            for _ in range(chance.choice([1, 1, 2])):
                mutate_facts(facts, chance) if chance.random() < 0.5 else mutate_arrays(arrays, chance)
            write_model(path, kind, facts, arrays)
            stage = "refused"
            try:
                model = load(path)
                stage = "loaded"
                answers(model, record["X"], record["y"])
                save(model, path)
                stage = "used"
            except ValueError as error:
                assert stage != "refused" or "mutant" in str(error), seed  # noqa: PT017
            outcomes.add(stage)
    assert outcomes >= {"refused", "used"}
