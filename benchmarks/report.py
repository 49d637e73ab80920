"""Results as Markdown tables, and as a chart."""

import os
import platform
import re
from importlib import metadata
from pathlib import Path

from matplotlib.figure import Figure as Picture

from benchmarks.harness import Ratio

MARKER = "<!-- Everything below is written by `python -m benchmarks --write-docs docs`. -->"
_RATIO_ROW = re.compile(r"^\| (.*?) \| ([\d.,]+) times \| at least ([\d.]+)( \*\*missed)?", re.M)
_PACKAGES = ("numba", "numpy", "scikit-learn", "pandas", "pyarrow", "mlpack", "river", "vowpalwabbit", "dask-ml")


def _duration(seconds):
    unit, size = next((pair for pair in (("s", 1), ("ms", 1e-3)) if seconds >= pair[1]), ("µs", 1e-6))
    return f"{_number(seconds / size)} {unit}"


def _number(value):
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def line(row):
    """One table row: the job, the result, the target, and what stands behind the result."""
    if isinstance(row, Ratio):
        result, target = f"{_number(row.ratio)} times", f"at least {row.target:g}"
        detail = f"{_duration(row.seconds)}; {row.peer}: {_duration(row.peer_seconds)}; {row.note}".rstrip("; ")
    else:
        result = f"{row.value:.2f}%" if row.unit == "%" else f"{_number(row.value)} {row.unit}"
        bounds = {"at most": row.at_most, "at least": row.at_least}
        target, detail = "".join(f"{word} {bound:.4g}" for word, bound in bounds.items() if bound is not None), row.note
    return f"| {row.job} | {result} | {target}{' **missed**' if row.headroom < 1 else ''} | {detail} |"


def table(rows):
    """The worst result for its target comes first."""
    body = map(line, sorted(rows, key=lambda row: row.headroom))
    return "\n".join(["| job | result | target | detail |", "| --- | --- | --- | --- |", *body])


def machine():
    installed = {package.name.lower(): package.version for package in metadata.distributions()}
    versions = ", ".join(f"{name} {installed[name]}" for name in _PACKAGES if name in installed)
    cpuinfo = Path("/proc/cpuinfo")
    names = [text for text in cpuinfo.read_text().splitlines() if "model name" in text] if cpuinfo.exists() else []
    processor = names[0].partition(": ")[2] if names else platform.processor()
    return f"{os.cpu_count()} cores of {processor}, {platform.system()}, Python {platform.python_version()}; {versions}"


def write_docs(docs, suite, method, rows, seed):
    """Replace one suite's section of the benchmark page, and draw the chart of all sections again."""
    page = docs / "benchmarks.md"
    manual, _, generated = page.read_text("utf-8").partition(MARKER)
    sections = dict(re.findall(r"^## `(\w+)`\n\n(.*?)\s*(?=^## |\Z)", generated, re.S | re.M))
    sections[suite] = f"{method.strip()} Seed {seed}.\n\n{table(rows)}"
    parts = [manual + MARKER, f"Measured on {machine()}.", "![Times faster than the peer](images/benchmarks.png)"]
    parts += [f"## `{name}`\n\n{text}" for name, text in sections.items()]
    page.write_text("\n\n".join(parts) + "\n", "utf-8")
    bars = [
        (float(ratio.replace(",", "")), float(target), f"{name}: {job}", bool(missed))
        for name, text in sections.items()
        for job, ratio, target, missed in _RATIO_ROW.findall(text)
    ]
    _chart(*zip(*sorted(bars, reverse=True), strict=True)).savefig(docs / "images" / "benchmarks.png", dpi=80)


def _chart(ratios, targets, jobs, missed):
    picture = Picture(figsize=(12, 1.2 + 0.17 * len(ratios)), layout="constrained")
    ax, places = picture.subplots(), range(len(ratios))
    colours = ["#D55E00" if miss else "#0072B2" for miss in missed]
    ax.barh(places, [ratio - 1 for ratio in ratios], left=1, color=colours)
    ax.plot(targets, places, "k|", label="target (orange bars miss it)")
    ax.set_yticks(places, jobs, fontsize=8)
    ax.set(xscale="log", xlabel="times faster than the peer", ylim=(-1, len(ratios)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.axvline(1, color="black", linewidth=0.8)
    ax.legend(loc="upper right")
    return picture
