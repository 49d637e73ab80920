import os
import stat
from contextlib import closing

import numpy as np
import pytest

from rosenblatt.tables.keys import offsets_of
from rosenblatt.tables.parsed import Parsed
from rosenblatt.tables.streaming import memory, spool
from rosenblatt.tables.streaming.scratch import ScratchFile


def numbered_rows(n_rows, n_numbers, longest, key_type):
    random = np.random.default_rng(0)
    indptr = offsets_of(random.integers(longest + 1, size=n_rows))
    numbers = np.where(random.random((n_numbers, n_rows)) < 0.1, np.nan, random.normal(size=(n_numbers, n_rows)))
    keys = random.integers(np.iinfo(key_type).max, size=indptr[-1], dtype=key_type)
    return Parsed(numbers, indptr, keys, random.random(indptr[-1], np.float32), np.arange(n_rows, dtype=np.uint64))


def through_a_spool(rows, n_parts):
    disk = spool.Spool(seed=0)
    with closing(disk.file):
        for part in np.array_split(np.arange(rows.n_rows), n_parts):
            disk.add(rows.take(part))
        sizes = disk.deal()
        blocks = [Parsed.concatenate(disk.read(block)) for block in range(len(sizes))]
    assert [block.n_rows for block in blocks] == sizes
    return blocks


@pytest.mark.parametrize(
    ("n_rows", "n_numbers", "longest", "key_type"),
    [(9000, 0, 9, np.int32), (9000, 3, 5, np.uint64), (9000, 4, 0, np.uint64), (9, 30_000, 3, np.uint64)],
)
def test_every_row_comes_back_once_and_whole(scratch, n_rows, n_numbers, longest, key_type):
    rows = numbered_rows(n_rows, n_numbers, longest, key_type)
    blocks = through_a_spool(rows, 7)
    back = Parsed.concatenate(blocks)
    assert len(blocks) > 3
    for found, written in zip(back.take(np.argsort(back.labels)), rows, strict=True):
        np.testing.assert_array_equal(found, written, strict=True)


@pytest.mark.parametrize("n_rows", [20_000, 200_000])
def test_blocks_stay_small_and_sample_the_whole_input(scratch, n_rows):
    for block in through_a_spool(numbered_rows(n_rows, 2, 4, np.int32), n_rows // 500):
        assert block.nbytes < 1.1 * spool.BLOCK_BYTES
        tenths = np.bincount((block.labels * 10 // n_rows).astype(int), minlength=10) / block.n_rows
        assert 0.07 < tenths.min() <= tenths.max() < 0.13


def test_the_scratch_file_is_private_and_has_no_name(scratch):
    with closing(ScratchFile()) as file:
        file.append(np.arange(5))
        facts = os.fstat(file._file.fileno())
        assert (stat.S_IMODE(facts.st_mode), facts.st_nlink, facts.st_size) == (0o600, 0, 40)
        assert not list(scratch.iterdir())


@pytest.mark.parametrize(
    ("membership", "groups", "rooms"),
    [
        ("0::/a/b", {"a/b": ("max", "anon 1"), "a": ("900", "anon 100\nfile 700")}, [800]),
        ("0::/", {".": ("500", "anon 100")}, [400]),
        ("5:cpu:/x\n4:memory:/docker/x\n0::/", {"memory": ("700", "rss 1\ntotal_rss 200")}, [500]),
        ("0::/a", {}, []),
    ],
)
def test_control_groups_bound_the_memory(tmp_path, membership, groups, rooms):
    (tmp_path / "cgroup").write_text(membership + "\n")
    for group, (limit, stats) in groups.items():
        (folder := tmp_path / group).mkdir(parents=True, exist_ok=True)
        (folder / ("memory.limit_in_bytes" if group == "memory" else "memory.max")).write_text(limit + "\n")
        (folder / "memory.stat").write_text(stats + "\n")
    assert list(memory.cgroup_rooms(tmp_path / "cgroup", tmp_path)) == rooms
