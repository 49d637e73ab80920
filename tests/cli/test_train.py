import gzip
import sys
import unicodedata
from pathlib import Path

import pytest
from distributed import LocalCluster

from rosenblatt.cli import progress
from rosenblatt.cli.group import commands


def test_train_tells_the_target_the_roles_and_the_score(shell):
    result = shell.run("train", "shop.csv", "-o", "m")
    words = " ".join(result.stdout.split())
    assert "order_id id amount number city category label target" in words
    assert "Held-out accuracy: 9" in words
    assert "Majority baseline" in words
    assert "Took 'label' as the target" in result.stderr
    assert "Left out as ids: 'order_id'" in result.stderr
    assert {path.name for path in shell.files()} == {"shop.csv", "book.csv", "m"}


def test_json_counts_the_rows_of_all_files_and_of_standard_input(shell):
    facts = shell.json(
        "train", "shop.csv", "-", "-o", "m", "--epochs", 3, input=gzip.compress(Path("shop.csv").read_bytes())
    )
    assert (facts["rows"], facts["epochs"], facts["classes"]) == (240, 3, ["keep", "return"])
    assert facts["accuracy"] > facts["baseline"]


@pytest.mark.parametrize(
    "text", ["3,3,1\n4,3,1\n1,1,-1\n", "a,b,y\n0,0,1\n0,1,1\n1,0,1\n1,1,0\n", "+1 1:3 2:3\n1 1:4 2:3\n-1 1:1 2:1"]
)
def test_the_book_and_nand_come_out_right(shell, text):
    shell.run("train", "-", "-o", "m", input=text)
    assert shell.json("evaluate", "m", "-", input=text)["accuracy"] == 1


def test_options_override_the_guesses(shell):
    rows = [f"{'ab'[i % 2]}!{i % 2 + 1},{100 + i}!{i % 3}" for i in range(30)]
    Path("odd").write_bytes("\n".join(["ü!x!z", *rows]).encode("utf-16-le"))
    options = "--encoding", "utf-16-le", "--delimiter", "!", "--skip-rows", 1, "--no-header", "--decimal-comma"
    facts = shell.json("train", "odd", "-o", "m", "--target", 1, "--role", "3=category", *options)
    assert facts["roles"] == {"column 1": "target", "column 2": "number", "column 3": "category"}
    assert shell.rows("predict", "m", "-", "--decimal-point", input="1.1,0\n2.2,0\n")[1:] == [["a"], ["b"]]


def test_the_seed_decides_the_model(shell):
    def probabilities(seed):
        shell.run("train", "shop.csv", "-o", "m", "--seed", seed)
        return shell.rows("predict", "m", "shop.csv", "--proba")

    assert probabilities(1) == probabilities(1) != probabilities(2)


def test_text_that_looks_the_same_gives_the_same_model(shell, model):
    expected = shell.rows("predict", model, "shop.csv", "--proba")[1:]
    header, body = Path("shop.csv").read_text("utf-8").split("\n", 1)
    half = len(body) // 2
    typed = unicodedata.normalize("NFD", body[:half]).replace(" ", "\xa0").replace(".5", ".５") + body[half:]
    Path("typed.csv").write_text(f"{header.replace('order_id', 'Order ID')}\n{typed}", "utf-8")
    assert shell.rows("predict", model, "typed.csv", "--proba")[1:] == expected
    shell.run("train", "typed.csv", "-o", "m")
    assert shell.rows("predict", "m", "shop.csv", "--proba")[1:] == expected


def test_units_in_cells_and_near_twin_labels_are_named(shell):
    shell.write("t.csv", [["size", "label"], *([f"{i} mm", ["big", "big.", "small"][i % 3]] for i in range(30))])
    notes = " ".join(shell.json("train", "t.csv", "-o", "m", "--role", "size=text")["notes"])
    assert "'size' has numbers with a unit" in notes
    assert "'big', 'big.' look alike" in notes


def test_a_continuous_target_needs_force(shell):
    assert "--force-classes" in shell.error("train", "shop.csv", "-o", "m", "--target", "amount")
    assert (
        len(
            shell.json("train", "shop.csv", "-o", "m", "--target", "amount", "--force-classes", "--epochs", 1)[
                "classes"
            ]
        )
        > 100
    )


def test_streaming_reports_progress(shell, monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    result = shell.run("train", "shop.csv", "-o", "m", "--stream")
    assert any(line.startswith("learning") and "rows/s, accuracy" in line for line in result.stderr.splitlines())
    assert shell.json("evaluate", "m", "shop.csv")["accuracy"] > 0.9


def test_training_on_a_cluster(shell, shop):
    files = [shell.write(f"{i}.csv", [shop[0], *shop[1 + i :: 2]]) for i in range(2)]
    with LocalCluster(
        n_workers=1, processes=False, host="127.0.0.1", protocol="tcp", dashboard_address=None
    ) as cluster:
        facts = shell.json("train", *files, "-o", "m", "--epochs", 3, "--scheduler", cluster.scheduler_address)
    assert facts["rows"] == 120
    assert shell.json("evaluate", "m", "shop.csv")["accuracy"] > 0.85


def test_without_dask_the_message_says_how_to_install(shell, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "rosenblatt.distributed", raising=False)
    assert "pip install" in shell.error("train", "shop.csv", "-o", "m", "--scheduler", "unused")


def test_update_takes_new_classes_and_categories(shell, model, shop):
    shell.write("new.csv", [shop[0], *([i, 10 + i, "Lima", "lost"] for i in range(30))])
    old = Path(model).read_bytes()
    assert shell.json("update", model, "new.csv", "-o", "copy")["new_rows"] == 30
    assert Path(model).read_bytes() == old
    assert "New classes: 'lost'" in shell.run("update", model, "new.csv").stderr
    assert shell.json("evaluate", model, "new.csv", "shop.csv")["accuracy"] > 0.85
    assert shell.json("inspect", model)["top_features"]["lost"][0]["name"] == "city=Lima"


def test_update_refuses_a_label_that_looks_like_a_known_one(shell, model, shop):
    shell.write("new.csv", [shop[0], *([*row[:-1], f"{row[-1]}."] for row in shop[1:])])
    old = Path(model).read_bytes()
    assert "is spelt otherwise" in shell.error("update", model, "new.csv")
    assert Path(model).read_bytes() == old
    assert "New classes" in shell.run("update", model, "new.csv", "--force-classes").stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b,y\n1,2,x\n3,z\n4,5,x\n", "bad, line 3"),
        ('a,y\n1,x\n"2,z\n3,x\n', "bad, line 3"),
        ("1 4294967296:1\n", "limit"),
        ("", "empty"),
    ],
)
def test_bad_input_leaves_the_old_model(shell, model, text, cause):
    Path("bad").write_text(text)
    assert cause in shell.error("train", "bad", "-o", model)
    assert "bad" in shell.error("update", model, "bad")


def test_outputs_are_checked_before_the_input_is_read(shell, model):
    Path("link").symlink_to("shop.csv")
    assert "nowhere/m: No such file" in shell.error("train", "absent.csv", "-o", "nowhere/m")
    assert "also an input" in shell.error("train", "shop.csv", "-o", "link")
    assert "also an input" in shell.error("predict", model, "shop.csv", "-o", model)
    assert "also an input" in shell.error("export", model, "-o", model)
    assert "looks like a data file" in shell.error("train", "-o", "book.csv", "shop.csv")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_one_line(shell, model):
    assert "/dev/full: No space left" in shell.error("train", "shop.csv", "-o", "/dev/full")
    assert "/dev/full: No space left" in shell.error("predict", model, "shop.csv", "-o", "/dev/full")


@pytest.mark.parametrize(
    "arguments",
    [
        "tarin",
        "--nope",
        "train shop.csv",
        "train shop.csv -o -",
        "train shop.csv -o m --role x",
        "train - -o m --scheduler x",
    ],
)
def test_wrong_usage_points_to_the_help(shell, arguments):
    assert "--help" in shell.error(*arguments.split(), status=2)


@pytest.mark.parametrize("command", commands.commands)
def test_help_has_an_example(shell, command):
    assert f"rosenblatt {command} " in shell.run(command, "--help").stdout.partition("Example:")[2]


@pytest.mark.parametrize(
    ("name", "target", "floor"),
    [
        ("titanic/titanic.csv", "Survived", 0.78),
        ("sms_spam/sms.tsv", 1, 0.98),
        ("waimai_10k/waimai_10k.csv", "label", 0.88),
    ],
)
def test_accuracy_on_public_data(shell, shared_data, name, target, floor):
    assert shell.json("train", shared_data / name, "--target", target, "-o", "m")["accuracy"] >= floor
