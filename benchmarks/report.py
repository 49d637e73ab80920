"""Results as Markdown tables, and as a chart."""

import os
import platform
from importlib import metadata
from pathlib import Path

from matplotlib.figure import Figure as Picture

from benchmarks.harness import Ratio

MARKER = "<!-- Everything below is written by `python -m benchmarks --write-docs docs`. -->"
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


def write_docs(docs, results, descriptions, seed):
    """Replace the generated part of the benchmark page, and its chart."""
    page = docs / "benchmarks.md"
    parts = [page.read_text("utf-8").partition(MARKER)[0] + MARKER, f"Measured with seed {seed} on {machine()}."]
    parts.append("![Times faster than the fastest peer, for each job](images/benchmarks.png)")
    for suite, rows in results.items():
        parts += [f"## `{suite}`", descriptions[suite].strip(), table(rows)]
    page.write_text("\n\n".join(parts) + "\n", "utf-8")
    ratios = [(suite, row) for suite, rows in results.items() for row in rows if isinstance(row, Ratio)]
    _chart(sorted(ratios, key=lambda pair: -pair[1].ratio)).savefig(docs / "images" / "benchmarks.png", dpi=80)


def _chart(ratios):
    picture = Picture(figsize=(12, 1.2 + 0.17 * len(ratios)), layout="constrained")
    ax, places, rows = picture.subplots(), range(len(ratios)), [row for _, row in ratios]
    colours = ["#0072B2" if row.headroom >= 1 else "#D55E00" for row in rows]
    ax.barh(places, [row.ratio - 1 for row in rows], left=1, color=colours)
    ax.plot([row.target for row in rows], places, "k|", label="target (orange bars miss it)")
    ax.set_yticks(places, [f"{suite}: {row.job}" for suite, row in ratios], fontsize=8)
    ax.set(xscale="log", xlabel="times faster than the fastest peer", ylim=(-1, len(rows)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.axvline(1, color="black", linewidth=0.8)
    ax.legend(loc="upper right")
    return picture
