import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from rosenblatt.cli.group import commands


class Shell:
    """Runs commands in this process, in a folder that holds `shop.csv` and `book.csv`."""

    def run(self, *arguments, input=None, status=0):
        result = CliRunner().invoke(commands, list(map(str, arguments)), input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def rows(self, *arguments, **options):
        return list(csv.reader(io.StringIO(self.run(*arguments, **options).stdout_bytes.decode(), newline="")))

    def error(self, *arguments, status=1, **options):
        """The one line of a failure, which must leave the folder as it was."""
        before = self.files()
        result = self.run(*arguments, status=status, **options)
        *_, last = result.stderr.splitlines()
        assert last.startswith("Error: ")
        assert not result.stdout
        assert self.files() == before
        return last

    def files(self):
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    def write(self, name, rows):
        with Path(name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
        return name


@pytest.fixture
def shop():
    random = np.random.default_rng(0)
    rows = [["order_id", "amount", "city", "label"]]
    for i in range(120):
        amount, city = round(random.uniform(1, 100), 2), str(random.choice(["Köln", "São Paulo", "Paris"]))
        rows.append([f"{i:04}", amount, city, "keep" if amount + 60 * (city == "Paris") > 70 else "return"])
    return rows


@pytest.fixture
def shell(tmp_path, monkeypatch, shop):
    monkeypatch.chdir(tmp_path)
    shell = Shell()
    shell.write("shop.csv", shop)
    shell.write("book.csv", [[3, 3, 1], [4, 3, 1], [1, 1, -1]])
    return shell


@pytest.fixture
def model(shell):
    shell.run("train", "shop.csv", "-o", "shop.model")
    return "shop.model"
