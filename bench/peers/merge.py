#!/usr/bin/env python3
"""Merges the --tsv files of cuatom_bench and peers.py into Markdown tables.

The exit status is 1 if a result was wrong; a missed target only shows in the tables.
"""

import argparse
import csv
import re
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

PEER_NAMES = {"cub": "CUB", "torch": "PyTorch", "cupy": "CuPy", "atomic_ref": "`atomic_ref`"}
PYTHON_PEERS = {"torch", "cupy"}
FAMILIES = {
    "Sections": {"halo", "rows64", "rows128", "few_long", "many_short", "five_fields"},
    "Histograms": {"hist", "bincount", "weighted", "joint"},
    "Scans": {"scan"},
    "Atomics and scatters": {"fetch_min", "store_min", "scatter_min", "scatter_add", "scatter_loc"},
    "Packing and particles": {"pack", "particles"},
    "Exact mode": {"exact"},
}
SWEEP_ROW = re.compile(r".*aligned\.2\^\d+")
LEVEL = 0.97
HEADING = (
    "| Row | µs | Of the limit | Peers, µs | × fastest peer | Scratch, bytes | Target | Result |\n"
    "|---|--:|--:|---|--:|--:|---|---|"
)


@dataclass
class Result:
    """One row. Times are in microseconds, and 0 where nothing was measured."""

    name: str
    time: float
    limit: str
    limit_time: float
    scratch: int
    scratch_budget: int
    of_limit: float
    of_peer: float
    target_peer: str
    baseline: str
    baseline_time: float
    most_times: float
    peers: dict[str, float]
    faults: list[str]

    def target_peer_time(self) -> float | None:
        if self.target_peer != "fastest":
            return self.peers.get(self.target_peer)
        return min(self.peers.values()) if PYTHON_PEERS & self.peers.keys() else None

    def verdict(self) -> str:
        if self.faults:
            return "WRONG"
        peer_time = self.target_peer_time()
        if self.limit_time < self.of_limit * self.time:
            return "missed"
        if peer_time is not None and peer_time < self.of_peer * self.time:
            return "missed"
        if 0 < self.most_times * self.baseline_time < self.time:
            return "missed"
        if 0 < self.scratch_budget < self.scratch:
            return "missed: scratch"
        if self.of_peer and peer_time is None:
            return "peer not timed"
        return "met" if self.of_limit or self.of_peer or self.most_times else ""

    def target(self) -> str:
        parts = [f"{self.of_limit:.2f} of the limit"] if self.of_limit else []
        if self.of_peer:
            parts.append(f"{self.of_peer:g} × {PEER_NAMES.get(self.target_peer, self.target_peer)}")
        if self.most_times:
            parts.append(f"at most {self.most_times:g} × {self.baseline}")
        return ", ".join(parts)

    def cost(self) -> str:
        if not self.baseline_time:
            return ""
        return f" ({self.time / self.baseline_time:.2f} × {self.baseline})"

    def lead(self) -> str:
        """The speed as a multiple of the fastest peer's, in bold where the peer wins."""
        if not (self.peers and self.time):
            return ""
        ratio = round(min(self.peers.values()) / self.time, 2)
        return f"{ratio:.2f}" if ratio >= LEVEL else f"**{ratio:.2f}**"

    def markdown(self) -> str:
        peers = sorted(self.peers.items(), key=lambda peer: peer[1])
        cells = [
            f"`{self.name}`",
            f"{self.time:.1f}{self.cost()}" if self.time else "",
            f"{self.limit_time / self.time:.3f} {self.limit}" if self.limit_time else "",
            ", ".join(f"{PEER_NAMES.get(peer, peer)} {time:.1f}" for peer, time in peers),
            self.lead(),
            str(self.scratch),
            self.target(),
            " ".join([self.verdict(), *self.faults]).replace("|", "/"),
        ]
        return f"| {' | '.join(cells)} |"


def result_of(line: dict[str, str]) -> Result:
    return Result(
        name=line["row"],
        time=float(line["us"]),
        limit=line["limit"],
        limit_time=float(line["limit_us"]),
        scratch=int(line["scratch"]),
        scratch_budget=int(line["scratch_budget"]),
        of_limit=float(line["of_limit"]),
        of_peer=float(line["of_peer"]),
        target_peer=line["target_peer"],
        baseline=line["baseline"],
        baseline_time=float(line["baseline_us"]),
        most_times=float(line["most_times"]),
        peers={line["peer"]: float(line["peer_us"])} if line["peer"] else {},
        faults=[line["fault"]] if line["fault"] else [],
    )


def add_peer(result: Result, line: dict[str, str]) -> None:
    peer, time = line["peer"], float(line["us"])
    if line["fault"]:
        result.faults.append(f"{peer}: {line['fault']}")
    else:
        result.peers[peer] = min(time, result.peers.get(peer, time))


def merged(paths: list[Path]) -> list[Result]:
    """A row that cuatom_bench ran more than once has the figures of the last file."""
    lines: list[dict[str, str]] = []
    for path in paths:
        lines += csv.DictReader(path.read_text().splitlines(), delimiter="\t", restval="")
    results = {line["row"]: result_of(line) for line in lines if "limit" in line}
    for line in lines:
        if "limit" not in line and line["row"] in results:
            add_peer(results[line["row"]], line)
    return list(results.values())


def family_of(result: Result) -> str:
    prefix = result.name.partition(".")[0]
    return next((name for name, prefixes in FAMILIES.items() if prefix in prefixes), "Reductions")


def sweep_table(results: list[Result]) -> list[str]:
    """A line for each work and a column for each size."""
    leads: dict[str, dict[str, str]] = defaultdict(dict)
    for result in results:
        work, _, size = result.name.rpartition(".")
        leads[work][size] = "WRONG" if result.faults else result.lead()
    sizes = sorted({size for line in leads.values() for size in line})
    return [
        f"| × fastest peer | {' | '.join(sizes)} |",
        "|---|" + "--:|" * len(sizes),
        *(
            f"| `{work}` | {' | '.join(line.get(size, '') for size in sizes)} |"
            for work, line in leads.items()
        ),
    ]


def read_results(parser: argparse.ArgumentParser, paths: list[Path]) -> list[Result]:
    """Exits with a message if the files cannot be used."""
    try:
        results = merged(paths)
    except OSError as failure:
        parser.error(str(failure))
    except (KeyError, ValueError) as failure:
        parser.error(f"a file is not the --tsv output of cuatom_bench or peers.py: {failure}")
    if not results:
        parser.error("no file holds rows from cuatom_bench")
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tsv", nargs="+", type=Path, help="in any order")
    results = read_results(parser, parser.parse_args().tsv)
    tables = defaultdict(list)
    swept = []
    for result in results:
        if SWEEP_ROW.fullmatch(result.name):
            swept.append(result)
        else:
            tables[family_of(result)].append(result.markdown())
    for family, lines in tables.items():
        print(f"### {family}\n", HEADING, *lines, "", sep="\n")
    if swept:
        print("### Sizes, types and alignment\n", *sweep_table(swept), "", sep="\n")
    verdicts = Counter(result.verdict() or "no target" for result in results)
    print("Rows:", "; ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common()))
    return 1 if verdicts["WRONG"] else 0


if __name__ == "__main__":
    sys.exit(main())
