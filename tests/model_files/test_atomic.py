import os
import stat
import subprocess
import sys

import pytest

import rosenblatt
from rosenblatt.files.atomic import replacing


def write(path, data=b"new", failure=None):
    with replacing(path) as file:
        file.write(data)
        if failure:
            raise failure


@pytest.fixture
def old(tmp_path):
    (tmp_path / "m").write_bytes(b"old")
    return tmp_path / "m"


def test_the_old_file_stays_until_the_new_one_is_complete(old):
    with replacing(str(old)) as file:
        file.write(b"new")
        file.flush()
        assert old.read_bytes() == b"old"
    assert (old.read_bytes(), list(old.parent.iterdir())) == (b"new", [old])


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError])
def test_a_failure_leaves_the_old_file_and_no_scratch(old, failure, monkeypatch):
    with pytest.raises(failure):
        write(old, failure=failure)

    def fail(descriptor):
        raise failure

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(failure):
        write(old)
    assert (old.read_bytes(), list(old.parent.iterdir())) == (b"old", [old])


def test_permissions_are_the_old_files_or_the_umasks(old):
    before = os.umask(0o027)
    try:
        old.chmod(0o606)
        write(old)
        write(new := old.with_name("n" * 255))
    finally:
        os.umask(before)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (old, new)] == [0o606, 0o640]


@pytest.mark.parametrize("name", ["m", "not there yet"])
def test_a_link_is_followed(old, name):
    (link := old.with_name("link")).symlink_to(name)
    write(link)
    assert link.is_symlink()
    assert old.with_name(name).read_bytes() == b"new"


def test_errors_name_the_path_that_was_given(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent/m'"):
        write(tmp_path / "absent" / "m")
    with pytest.raises(IsADirectoryError):
        write(tmp_path)


def test_a_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(pipe)
        assert reader.read() == b"new"
    assert pipe.is_fifo()


def test_standard_output_is_appended_to_even_if_it_is_a_file(old):
    code = "from rosenblatt.files.atomic import replacing\nwith replacing('/dev/stdout') as f: f.write(b'+new')"
    with old.open("ab") as output:
        subprocess.run([sys.executable, "-c", code], stdout=output, check=True)
    assert old.read_bytes() == b"old+new"


def test_the_next_run_removes_what_a_killed_checkpoint_write_left(tmp_path):
    killed = "import os, sys; from rosenblatt.files.atomic import replacing\nwith replacing(sys.argv[1]): os._exit(0)"
    for name in ("checkpoint", "other"):
        subprocess.run([sys.executable, "-c", killed, tmp_path / name], check=True)
    (tmp_path / "t.csv").write_text("x,y\n1,a\n2,b\n")
    assert len(list(tmp_path.glob("*.part"))) == 2
    rosenblatt.train_files(tmp_path / "t.csv", checkpoint=tmp_path / "checkpoint")
    assert len(list(tmp_path.glob("*.part"))) == 1
