import importlib
import tempfile
import warnings
from pathlib import Path

import click
import numpy as np
from sklearn.exceptions import ConvergenceWarning

from benchmarks import report
from benchmarks.harness import Bench

# Each is a module whose `run(bench)` yields rows, and whose docstring gives its method.
SUITES = [
    "large_fits",
    "other_fits",
    "predictions",
    "one_row",
    "accuracy",
    "kernels",
    "resources",
    "textbook",
    "models",
    "commands",
    "streaming",
    "cluster",
]


@click.command()
@click.argument("suites", nargs=-1, type=click.Choice(SUITES))
@click.option("--data", type=click.Path(exists=True, file_okay=False, path_type=Path), help="The public data sets.")
@click.option("--seed", default=0, help="Draws the shapes and the synthetic data.")
@click.option("--toy", is_flag=True, help="Tiny sizes, to check that everything runs.")
@click.option("--write-docs", type=click.Path(exists=True, file_okay=False, path_type=Path), help="The docs folder.")
def main(suites, data, seed, toy, write_docs):
    """Time rosenblatt beside its peers, and list the results that are furthest from their targets first."""
    warnings.simplefilter("ignore", ConvergenceWarning)
    results = []
    for suite in suites or SUITES:
        module, rows = importlib.import_module(f"benchmarks.{suite}"), []
        with tempfile.TemporaryDirectory() as scratch:
            random = np.random.default_rng([seed, *suite.encode()])
            for row in module.run(Bench(data, toy, random, Path(scratch))):
                click.echo(report.line(row), err=True)
                rows.append(row)
        if write_docs:
            report.write_docs(write_docs, suite, module.__doc__, rows, seed)
        results += rows
    click.echo(f"\n{report.machine()}\n\n{report.table(results)}")


if __name__ == "__main__":
    main()
