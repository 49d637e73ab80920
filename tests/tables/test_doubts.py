from datetime import date, timedelta

import pytest

DAYS = [date(2023, 1, 1) + timedelta(11 * i) for i in range(40)]


def train(t, cells):
    return t.train({"cells": cells, "x": [0.5, 1.5] * 20, "label": ["a", "b"] * 20})


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("year first", [f"{day:%y-%m-%d}" for day in DAYS]),
        ("unread dates", [f"{day.day}. März {day.year}" for day in DAYS]),
        ("unread dates", [f"{day} 09:30 CET" for day in DAYS]),
        ("marked numbers", [f'="{i}.5"' for i in range(40)]),
    ],
)
def test_a_spelling_that_is_not_understood_is_named(t, kind, cells):
    assert repr(min(cells)) in t.notes(train(t, cells), kind)


@pytest.mark.parametrize(
    "cells",
    [
        [f"{day:%d/%m/%y}" for day in DAYS],
        [f"{day:%m/%d/%y}" for day in DAYS],
        [f"01/{i % 12 + 1:02}/{20 + i // 12}" for i in range(40)],
        [f"{1000 + i}A" for i in range(20)] + [f"{1000 + i}B" for i in range(20)],
    ],
)
def test_plain_dates_and_ids_raise_no_doubt(t, cells):
    assert not {note.kind for note in train(t, cells).notes} & {"year first", "unread dates", "units"}
