"""Files from every released format must go on giving their answers.

Never rewrite one. Only a meant change in how models learn may change the recorded "scores after learning".
"""

import json

import numpy as np
import pytest
from model_files.make_fixtures import FOLDER, answers

from rosenblatt import load
from rosenblatt.files.model_file import VERSION, read_kind

FILES = sorted(FOLDER.glob("*/*.npz"))


def test_the_current_version_has_a_file_of_each_kind():
    kinds = {read_kind(path) for path in FILES if path.parent.name == f"version{VERSION}"}
    assert kinds == {"Perceptron", "KernelPerceptron", "TableClassifier"}


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_an_old_file_predicts_and_learns_as_it_did(path):
    record = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    found, expected = answers(load(path), record["X"], record["y"]), record["answers"]
    assert found.pop("labels") == expected.pop("labels")
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, rtol=1e-5, atol=1e-5, err_msg=name)
