#!/usr/bin/env python3
"""Draws the headline rows from the --tsv files of cuatom_bench and peers.py."""

import argparse
import sys
from pathlib import Path
from typing import Any

from matplotlib import rc_context  # type: ignore[import-not-found, unused-ignore]
from matplotlib.figure import Figure  # type: ignore[import-not-found, unused-ignore]
from merge import PEER_NAMES, PYTHON_PEERS, Result, read_results

HEADLINES = {
    "min.f64": "Minimum",
    "halo.minloc": "Minimum and location, 512³ in a halo",
    "halo.min.dim0": "Minimum of each row, 512³ in a halo",
    "hist.256.uniform": "Histogram, 256 bins",
    "hist.4096.uniform": "Histogram, 4096 bins",
    "hist.32768.uniform": "Histogram, 32768 bins",
    "hist.2^20.uniform": "Histogram, 2²⁰ bins",
    "hist.given.4096": "Histogram, 4096 uneven bins",
    "weighted.4096.uniform": "Weighted histogram, 4096 bins",
    "scan.f64": "Prefix sum",
    "scatter_min.1024.uniform": "Scatter-min, 2²⁴ into 1024 slots",
    "scatter_add.1024.uniform": "Scatter-add, 2²⁴ into 1024 slots",
    "pack.values": "Pack under a mask",
}
OURS, THEIRS, INK = "#1f6fb4", "#b4b9c0", "#30343a"
BAR = 0.38
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.color": INK,
    "ytick.labelcolor": INK,
    "svg.hashsalt": "libcuatom",
}


def peer_bar(result: Result) -> tuple[float, str]:
    if not result.peers:
        return 0, "no peer timed"
    peer, time = min(result.peers.items(), key=lambda item: item[1])
    fraction = result.limit_time / time
    return fraction, f"{fraction:.2f}  {PEER_NAMES.get(peer, peer).strip('`')}"


def draw(results: list[Result], title: str) -> Figure:
    figure = Figure(figsize=(7.6, 0.9 + 0.33 * len(results)), layout="constrained")
    axes = figure.subplots()
    places = range(len(results))
    ours = [result.limit_time / result.time for result in results]
    for name, color, shift, bars in (
        ("libcuatom", OURS, -BAR / 2, [(fraction, f"{fraction:.2f}") for fraction in ours]),
        ("fastest peer", THEIRS, BAR / 2, [peer_bar(result) for result in results]),
    ):
        fractions, labels = zip(*bars, strict=True)
        drawn = axes.barh([y + shift for y in places], fractions, BAR, color=color, label=name)
        for label in axes.bar_label(drawn, labels, padding=3, fontsize=7.5):
            label.set_verticalalignment("center_baseline")
    axes.set_yticks(places, [HEADLINES[result.name] for result in results])
    axes.set_ylim(len(results) - 0.4, -0.6)
    axes.set_xlim(0, 1.15)
    axes.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0", "0.25", "0.5", "0.75", "1"])
    axes.set_xlabel("Speed as a fraction of the memory limit (longer is faster)", color=INK)
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_bounds(0, 1)
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    figure.text(0.01, 0.98, title, va="top", weight="bold")
    return figure


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tsv", nargs="+", type=Path, help="in any order")
    parser.add_argument("-o", "--output", required=True, type=Path, help="a .svg or .png file")
    parser.add_argument("--gpu", required=True, help="its name, for the title")
    arguments = parser.parse_args()
    if arguments.output.suffix.lower() not in {".svg", ".png"}:
        parser.error("--output must end in .svg or .png")
    results = {result.name: result for result in read_results(parser, arguments.tsv)}
    if lacking := [name for name in HEADLINES if name not in results or results[name].faults]:
        parser.error(f"rows missing or wrong: {', '.join(lacking)}")
    if not any(PYTHON_PEERS & result.peers.keys() for result in results.values()):
        print("plot.py: without peers.py's file, some faster peers are missing", file=sys.stderr)
    with rc_context(STYLE):
        title = f"{arguments.gpu}, 2²⁸ doubles unless stated"
        figure = draw([results[name] for name in HEADLINES], title)
        try:
            figure.savefig(arguments.output, dpi=150, metadata={"Date": None})
        except OSError as failure:
            parser.error(str(failure))
    return 0


if __name__ == "__main__":
    sys.exit(main())
