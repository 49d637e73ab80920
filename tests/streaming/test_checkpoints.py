import os
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest

from rosenblatt.files.batches import InputError
from rosenblatt.files.source import Source
from rosenblatt.tables import course
from rosenblatt.tables.jobs import update_source
from rosenblatt.tables.schema import TableOptions

SORTED = np.arange(3).repeat(1500)


@pytest.fixture
def place(tmp_path, monkeypatch):
    """The path of a checkpoint that is written after every block."""
    monkeypatch.setenv("ROSENBLATT_CHECKPOINT_SECONDS", "0")
    return tmp_path / "place"


def kinds(model):
    return [note.kind for note in model.notes]


def check_resuming_from_every_checkpoint(s, job, place):
    saved, events = [], []

    def keep(event):
        events.append(event)
        if place.exists():
            saved.append(place.read_bytes())

    whole = job(checkpoint=place, on_progress=keep)
    assert s.same(whole, job())
    assert len(set(saved)) > 2
    for content in dict.fromkeys([*saved, place.read_bytes()]):
        place.write_bytes(content)
        later = []
        resumed = job(checkpoint=place, on_progress=later.append)
        assert s.same(resumed, whole)
        assert "resumed" in kinds(resumed)
        assert len(later) < len(events)
        assert {event[:3] for event in later} <= {event[:3] for event in events}


@pytest.mark.parametrize("epochs", [1, 2])
def test_streamed_training_resumes_to_the_same_model(s, scratch, place, kind, epochs):
    rows = s.write(kind, SORTED)
    check_resuming_from_every_checkpoint(s, lambda **more: s.train(rows, stream=True, epochs=epochs, **more), place)


def test_training_in_memory_resumes_to_the_same_model(s, place, monkeypatch):
    monkeypatch.setattr(course, "_SMALL_WORK", 0)
    monkeypatch.setattr(course, "_LESSON_WORK", 500_000)
    rows = s.write("numbers", SORTED)
    check_resuming_from_every_checkpoint(s, lambda **more: s.train(rows, epochs=9, **more), place)


@pytest.mark.parametrize("shift", [0, 1])
def test_an_update_resumes_to_the_same_model(s, scratch, place, shift):
    old, rows = s.train(s.write("numbers", SORTED, "old", seed=1)), s.write("numbers", SORTED + shift)

    def job(**more):
        return update_source(old, Source(rows), TableOptions(), epochs=2, **more)

    check_resuming_from_every_checkpoint(s, job, place)


@pytest.mark.parametrize("change", ["epochs", "seed", "two labels", "damage"])
def test_the_checkpoint_of_another_job_is_not_used(s, scratch, place, change):
    rows, options = s.write("svmlight", SORTED), {"stream": True, "epochs": 2}
    s.train(rows, checkpoint=place, **options)
    if change == "two labels":  # The file's size and all its statistics stay the same.
        lines = rows.read_text().splitlines(keepends=True)
        lines[2000], lines[-1] = "2" + lines[2000][1:], "1" + lines[-1][1:]
        rows.write_text("".join(lines))
    elif change == "damage":
        place.write_bytes(place.read_bytes()[:-20])
    else:
        options[change] = 3
    model = s.train(rows, checkpoint=place, **options)
    assert s.same(model, s.train(rows, **options))
    assert kinds(model) == ["other checkpoint"]


def test_the_checkpoint_of_an_update_to_another_model_is_not_used(s, scratch, place):
    first, rows = s.write("numbers", SORTED, "old", seed=1), s.write("numbers", SORTED)
    for epochs in (1, 2):
        old = s.train(first, epochs=epochs)
        model = update_source(old, Source(rows), TableOptions(), epochs=2, checkpoint=place)
    assert kinds(model) == ["other checkpoint"]


def test_ctrl_c_leaves_no_files(s, scratch, place):
    def interrupt(event):
        if place.exists():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        s.train(s.write("numbers", SORTED), stream=True, checkpoint=place, on_progress=interrupt)
    assert sorted(path.name for path in place.parent.rglob("*")) == ["rows", "scratch"]


def test_a_job_that_cannot_start_keeps_the_checkpoint(s, scratch, place):
    s.train(s.write("numbers", SORTED), stream=True, epochs=1, checkpoint=place)
    with pytest.raises(InputError, match="one class only"):
        s.train(s.write("numbers", SORTED[:100]), checkpoint=place)
    assert place.exists()


@pytest.mark.parametrize("seconds", ["soon", "-1", "nan"])
def test_a_bad_interval_is_refused(s, place, monkeypatch, seconds):
    monkeypatch.setenv("ROSENBLATT_CHECKPOINT_SECONDS", seconds)
    with pytest.raises(InputError, match="ROSENBLATT_CHECKPOINT_SECONDS must be a number"):
        s.train(s.write("numbers", SORTED), checkpoint=place)


def test_the_command_resumes_from_a_pipe_after_a_kill(s, tmp_path):
    """At the real sizes: these rows take 40 MB once they are parsed."""
    rows = s.write("svmlight", SORTED).read_bytes() * 130
    (folder := tmp_path / "job").mkdir()
    model, checkpoint = folder / "model", folder / "model.checkpoint"
    command = sys.executable, "-m", "rosenblatt", "train", "-", "--stream", "--epochs", "6", "-o", model
    environment = os.environ | {"ROSENBLATT_CHECKPOINT_SECONDS": "0", "TMPDIR": str(folder)}
    subprocess.run(command, input=rows, env=environment, check=True, capture_output=True)
    whole = shutil.move(model, tmp_path / "whole")

    model.write_text("the old model")
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment) as job:
        job.stdin.write(rows)
        job.stdin.close()
        while job.poll() is None and not checkpoint.exists():
            time.sleep(0.001)
        job.kill()
    assert model.read_text() == "the old model"

    done = subprocess.run(command, input=rows, env=environment, check=True, capture_output=True)
    assert b"Resumed from the checkpoint" in done.stderr
    assert model.read_bytes() == whole.read_bytes()
    assert not checkpoint.exists()
