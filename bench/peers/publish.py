#!/usr/bin/env python3
"""Puts the --tsv files of cuatom_bench and peers.py into bench/results.tsv, and from that file
rewrites the tables of docs/performance.md and draws docs/speed.svg.

Rows and peers that the files lack keep their figures. With no files, only the docs are renewed.
"""

import argparse
import datetime
import re
import sys
from collections import defaultdict
from pathlib import Path

from merge import read_results
from plot import save_plot
from records import Record, fastest_peer, load, record_of, store

TOP = Path(__file__).resolve().parents[2]
DATA, PAGE, PLOT = TOP / "bench/results.tsv", TOP / "docs/performance.md", TOP / "docs/speed.svg"
SWEEP_ROW = re.compile(r"(?:.*aligned|particles\..*)\.(2\^\d+|1e\d)")
LEVEL = 0.97

# A row's name, its label, and whether it is plotted. Rows that were never measured are left out.
GPU_ROWS = (
    ("expression.product.sum", "Sum of `a*b`, 500³ in a halo", True),
    ("expression.advective.maxloc", "Advective CFL and its cell, 500³ in a halo", True),
    ("expression.euler.maxloc", "Euler wave speed and its cell, 500³ in a halo", False),
    ("expression.divergence.maxloc", "Largest divergence and its cell, 500³ in a halo", True),
    ("expression.staggered.maxloc", "Staggered CFL and its cell, 500³ in a halo", False),
    ("expression.speed.hist", "Histogram of `sqrt(u**2 + v**2)`, 500³ in a halo", False),
    ("expression.advective.max.to_host", "Advective CFL of 64³, to the host", False),
    ("dot_product", "`dot_product` of 2²⁷", False),
    ("many.divergence", "Maximum and sum of a divergence, 500³ in a halo", False),
    ("many.levels", "Seven sums for each level of three 512 x 512 x 128 fields", False),
    ("many.gmres", "16 dot products of 2²⁴ that share two arrays", False),
    ("many.twelve.to_host", "12 results from three 64³ fields, to the host", False),
    ("many.boxes.sum.graph", "Sum of 4096 boxes of 32³ in halos, from a graph", False),
    ("min.f64", "Minimum", True),
    ("sum.f64", "Sum", False),
    ("min.to_host.2^18", "Minimum of 2¹⁸, to the host", False),
    ("halo.minloc", "Minimum and location, 512³ in a halo", True),
    ("halo.min.dim0", "Minimum of each row, 512³ in a halo", True),
    ("hist.4096.uniform", "Histogram, 4096 bins", True),
    ("hist.2^20.uniform", "Histogram, 2²⁰ bins", True),
    ("hist.given.4096", "Histogram, 4096 uneven bins", True),
    ("weighted.4096.uniform", "Weighted histogram, 4096 bins", True),
    ("scan.f64", "Prefix sum", True),
    ("scan.halo.dim2", "Prefix sums over levels, 512³ in a halo", False),
    ("scatter_min.1024.uniform", "Scatter-min, 2²⁴ into 1024 slots", True),
    ("scatter_add.2^20.uniform", "Scatter-add, 2²⁴ into 2²⁰ slots", False),
    ("fetch_min.1024.uniform", "[Atomic minimum](device.md), 2²⁴ into 1024 slots", False),
    ("pack.values", "Pack under a mask", True),
    ("particles.4096", "Binning 2²⁶ particles into 4096 cells", False),
    ("exact.weighted.4096", "Weighted histogram, 4096 bins, [exact mode](exact.md)", False),
    ("rounded.sum.f64.cancelling", "Sum, worst case", False),
    ("rounded.scan.f64.cancelling", "Prefix sum, worst case", False),
)
OTHER_ROWS = {
    "mpi.minloc.2^18.data_on_one": "MPI: minimum and location of 2¹⁸, data on one rank",
    "mpi.minloc.2^18.data_on_all": "MPI: the same, data on all four",
    "mpi.six_fields.data_on_one": "MPI: six 64³ fields, data on one rank",
    "openacc.whole": "Fortran: minimum of 512³ in a halo, to the host",
    "cpu.minloc.1_thread": "CPU, one thread: minimum and location of 2²⁶",
    "cpu.histogram_even_bins.1_thread": "CPU, one thread: histogram of 2²⁶, 1024 bins",
}


def rounded(time: float) -> str:
    return f"{time:.1f}" if time < 100 else f"{time:.0f}"


def table_line(label: str, record: Record) -> str:
    peer = ""
    if record["peers"]:
        name, time = fastest_peer(record)
        peer = f"{name} {rounded(time)}"
    of_limit = f"{float(record['of_limit']):.2f}" if record["of_limit"] else ""
    cells = [label, rounded(float(record["us"])), of_limit, peer, record["x_peer"]]
    return f"| {' | '.join(cells)} |"


def table(labels: dict[str, str], records: dict[str, Record]) -> list[str]:
    return [
        "| Work | µs | Of the limit | Fastest peer, µs | × peer |",
        "|---|--:|--:|---|--:|",
        *(table_line(label, records[row]) for row, label in labels.items() if row in records),
    ]


def losses(records: dict[str, Record]) -> list[str]:
    """The sweep gets one line for each size."""
    lines = []
    swept = defaultdict(list)
    for row, record in records.items():
        if not record["x_peer"]:
            continue
        if match := SWEEP_ROW.fullmatch(row):
            swept[match[1]].append((float(record["x_peer"]), row))
        elif float(record["x_peer"]) < LEVEL:
            lines.append(f"| `{row}` | {record['x_peer']} |")
    for size, leads in swept.items():
        if lost := [row for lead, row in leads if lead < LEVEL]:
            works = ", ".join(sorted({f"`{row.partition('.')[0]}`" for row in lost}))
            share = f"{len(lost)} of the sweep's {len(leads)} rows of {size} elements"
            lines.append(f"| {share}: {works} | {min(leads)[0]:.2f} at worst |")
    return ["| Rows | × peer |", "|---|--:|", *lines] if lines else ["No row is behind its peer."]


def renewed(page: str, records: dict[str, Record]) -> str:
    for name, lines in {
        "gpu": table({row: label for row, label, _ in GPU_ROWS}, records),
        "losses": losses(records),
        "others": table(OTHER_ROWS, records),
    }.items():
        start, end = f"<!-- publish.py: {name} -->\n", "<!-- end -->"
        before, _, rest = page.partition(start)
        if end not in rest:
            sys.exit(f"publish.py: {PAGE} lacks {start.strip()} or its {end}")
        page = "\n".join([before + start, *lines, "", rest[rest.index(end) :]])
    return page


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tsv", nargs="*", type=Path, help="of two runs of a row, the last counts")
    parser.add_argument("--gpu", default="NVIDIA H100", help="its name, for the plot's title")
    arguments = parser.parse_args()
    results = read_results(parser, arguments.tsv) if arguments.tsv else []
    if wrong := [result.name for result in results if result.faults]:
        parser.error(f"nothing was written, since these rows are wrong: {', '.join(wrong)}")

    records = load(DATA)
    today = datetime.datetime.now(datetime.UTC).date().isoformat()
    for result in results:
        records[result.name] = record_of(result, records.get(result.name, {}), today)
    page = renewed(PAGE.read_text(encoding="utf-8"), records)
    plotted = {label: records[row] for row, label, drawn in GPU_ROWS if drawn and row in records}
    save_plot(plotted, f"{arguments.gpu}, 2²⁸ doubles unless stated", PLOT)
    store(records, DATA)
    PAGE.write_text(page, encoding="utf-8")
    print(f"{len(results)} rows renewed, {len(records) - len(results)} kept")
    for result in results:
        if (verdict := records[result.name]["result"]).startswith("missed"):
            print(f"{result.name}: {verdict} ({result.target()})")
    return 0


if __name__ == "__main__":
    sys.exit(main())
