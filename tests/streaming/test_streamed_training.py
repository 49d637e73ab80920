import errno
import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from rosenblatt.estimators.from_files import train_files
from rosenblatt.files.batches import InputError
from rosenblatt.files.source import Source
from rosenblatt.tables import course
from rosenblatt.tables.jobs import update_source
from rosenblatt.tables.schema import TableOptions
from rosenblatt.tables.streaming import memory

SORTED, MIXED = np.arange(6).repeat(3000), np.arange(6000) % 6
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's resource limits")


@pytest.mark.parametrize("epochs", [1, None])
def test_a_sorted_file_learns_as_well_as_in_memory(s, scratch, kind, epochs):
    rows, test = s.write(kind, SORTED), s.write(kind, MIXED, "test", seed=1)
    streamed, held = (s.train(rows, stream=stream, epochs=epochs) for stream in (True, False))
    assert not s.same(streamed, held)
    assert s.accuracy(streamed, test) > s.accuracy(held, test) - 0.01 > 0.6
    assert streamed.held_out.accuracy == pytest.approx(s.accuracy(streamed, test), abs=0.04)
    assert streamed.class_counts.tolist() == [3000] * 6


def test_letter_repeated_and_sorted_is_within_a_point(s, scratch, shared_data, tmp_path):
    table = pd.read_csv(shared_data / "letter" / "letterdata.csv").rename(columns={"letter": "label"})
    pd.concat([table[:16_000]] * 3).sort_values(list(table)).to_csv(tmp_path / "sorted.csv", index=False)
    table[16_000:].to_csv(tmp_path / "test.csv", index=False)
    models = (s.train(tmp_path / "sorted.csv", stream=stream) for stream in (True, False))
    streamed, held = (s.accuracy(model, tmp_path / "test.csv") for model in models)
    assert streamed > held - 0.01


def test_a_small_file_gives_the_model_that_memory_gives(s, kind):
    rows = s.write(kind, MIXED[:600])
    assert s.same(s.train(rows, stream=True), s.train(rows, stream=False))


@pytest.mark.parametrize(("room", "streams"), [(300_000, True), (10**8, False)])
def test_it_streams_unasked_if_the_rows_do_not_fit(s, scratch, monkeypatch, room, streams):
    rows = s.write("numbers", SORTED)
    monkeypatch.setattr(memory, "available_bytes", lambda: memory._RESERVE + memory._GROWTH * room)
    model = s.train(rows)
    assert s.same(model, s.train(rows, stream=streams))
    assert [note.kind for note in model.notes] == ["streamed"] * streams


@linux_only
def test_an_address_space_limit_counts():
    code = (
        "import resource, psutil; from rosenblatt.tables.streaming.memory import available_bytes;"
        "resource.setrlimit(resource.RLIMIT_AS, [psutil.Process().memory_info().vms + 10**8] * 2);"
        "print(available_bytes())"
    )
    assert 5e7 < int(subprocess.check_output([sys.executable, "-c", code])) <= 1e8


@pytest.mark.parametrize("epochs", [1, 2, 5])
def test_every_row_is_visited_and_none_too_often(s, scratch, monkeypatch, epochs):
    visits, teach, events = [], course.Course._teach, []

    def counting(self, learner, block, visit, passes):
        visits.extend([block.rows if visit is None else block.rows[visit]] * passes)
        teach(self, learner, block, visit, passes)

    monkeypatch.setattr(course.Course, "_teach", counting)
    model = s.train(s.write("numbers", SORTED), stream=True, epochs=epochs, on_progress=events.append)
    counts = np.unique(np.concatenate(visits), axis=0, return_counts=True)[1]
    assert (len(counts), counts.max()) == (len(SORTED), epochs)
    for stage, total in (("reading", len(SORTED)), ("learning", counts.sum())):
        rows, fractions = zip(*(event[1:3] for event in events if event.stage == stage), strict=True)
        assert (rows[-1], fractions[-1]) == (total, 1)
        assert list(fractions) == sorted(fractions)
    assert model.held_out.accuracy - 0.1 < events[-1].accuracy < model.held_out.accuracy + 0.03


def test_memory_does_not_follow_the_rows(s, scratch):
    def peak(n_rows):
        rows, held = s.write("svmlight", np.arange(n_rows) % 2), []
        tracemalloc.start()
        s.train(rows, stream=True, epochs=1, on_progress=lambda _: held.append(tracemalloc.get_traced_memory()[0]))
        tracemalloc.stop()
        return max(held)

    _, small, large = map(peak, (3000, 10_000, 60_000))  # The first run loads compiled code.
    assert large < small + 1_000_000  # The added rows take 4 MB.


def test_a_rare_class_is_remembered_wherever_it_lies(s, scratch):
    model = s.train(s.write("numbers", [*SORTED[:6000], 9, 9, 9, 9, *SORTED[6000:]]), stream=True)
    assert model.sketch.sizes[-1] == 4


@pytest.mark.parametrize(
    ("first", "then"), [(range(6), range(6)), (range(6), [4, 5]), (range(3), [3, 4, 5]), (range(2), range(6))]
)
def test_a_sorted_update_learns_as_well_as_in_memory(s, scratch, kind, first, then):
    old = s.train(s.write(kind, np.repeat(first, 1000), "old", seed=2))
    rows, test = s.write(kind, np.repeat(then, 3000)), s.write(kind, MIXED, "test", seed=1)
    streamed, held = update_source(old, Source(rows), TableOptions()), old.update(Source(rows))
    assert not s.same(streamed, held)
    assert s.accuracy(streamed, test) > s.accuracy(held, test) - 0.01 > 0.6
    assert streamed.class_counts.tolist() == held.class_counts.tolist()


@linux_only
def test_a_full_disk_is_explained_and_leaves_nothing(s, scratch):
    import resource

    rows, limits, threads = s.write("numbers", SORTED), resource.getrlimit(resource.RLIMIT_FSIZE), threading.enumerate()
    s.train(rows, stream=True, epochs=1)  # Compiling writes files too.
    resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, limits[1]))
    try:
        with pytest.raises(OSError, match=f"scratch file in {scratch}. Set TMPDIR") as raised:
            s.train(rows, stream=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert raised.value.errno == errno.EFBIG
    assert not list(scratch.iterdir())
    assert not [new for new in threading.enumerate() if new not in threads and "spool" in new.name]


def test_a_bad_line_far_down_is_named(s, scratch):
    rows = s.write("svmlight", SORTED)
    rows.write_text(rows.read_text() + "1 oops\n")
    with pytest.raises(InputError, match="line 18001"):
        s.train(rows, stream=True)


def test_rows_without_labels_may_fill_whole_batches(s, scratch):
    rows = s.write("numbers", SORTED)
    rows.write_text(rows.read_text() + "1,2,3,4,5,6,7,8,\n" * 5000)
    model = s.train(rows, stream=True)
    assert model.class_counts.sum() == len(SORTED)
    assert [note.text for note in model.notes] == ["Left out 5,000 rows with no label."]


def test_train_files_gives_a_fitted_classifier(s, scratch, tmp_path, monkeypatch):
    monkeypatch.setenv("ROSENBLATT_CHECKPOINT_SECONDS", "0")
    paths = s.write("mixed", SORTED[:9000], "one"), s.write("mixed", SORTED[9000:], "two", seed=3)
    paths[1].write_text(paths[1].read_text() + "\n")
    model = train_files(
        paths, target=4, epochs=1, stream=True, roles={2: "ignored"}, checkpoint=tmp_path / "place", delimiter=","
    )
    test = pd.read_csv(s.write("mixed", MIXED, "test", seed=1))
    assert model.score(test, test["label"]) > 0.6
    assert model.roles_ == {"a": "number", "b": "ignored", "words": "text"}
    assert model.get_params()["roles"] == {"b": "ignored"}
    assert "empty" in model.notes_[0].text
    assert not (tmp_path / "place").exists()
