"""Compares the libraries in the current build directory with the released interface."""

import argparse
import gzip
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from interface import c_constants, c_members, fortran_interface, output_of

HERE = Path(__file__).parent
INCLUDE = HERE.parent / "include"
LIBRARIES = ["libcuatom", "libcuatom_mpi", "libcuatom_fortran", "libcuatom_mpi_fortran"]
FACTS = "interface.txt"
LOSSES_SHOWN = 20
ABIDW_OPTIONS = """--drop-private-types --drop-undefined-syms --exported-interfaces-only
    --no-corpus-path --no-comp-dir-path --no-show-locs --short-locs --no-elf-needed
    --type-id-style hash"""

# Of a Fortran library abidw reads little but the symbols, and the rest varies with the flags.
FORTRAN_TYPES = r"(?s) *<abi-instr .*</abi-instr>\n"
PRIVATE_SYMBOLS = (
    r" *<elf-symbol .*_PRIVATE_.*\n| *<function-decl .*_PRIVATE_(?s:.*?)</function-decl>\n"
)


def public_abi(library: str) -> str:
    path = Path(".libs", f"{library}.so")
    if not path.exists():
        sys.exit(f"abi: {library} is not built; configure with MPI and Fortran")
    xml = output_of("abidw", *ABIDW_OPTIONS.split(), "--headers-dir", INCLUDE, path)
    if library.endswith("fortran"):
        xml = re.sub(FORTRAN_TYPES, "", xml)
    elif "<function-decl" not in xml:
        sys.exit(f"abi: {library} has no debugging information; build it with -g")
    return re.sub(PRIVATE_SYMBOLS, "", xml)


def describe_build(fortran_sources: list[Path]) -> dict[str, str]:
    """The text of each baseline, by its name."""
    texts = {f"{library}.abi": public_abi(library) for library in LIBRARIES}
    facts = {
        *c_constants(INCLUDE),
        *(member for xml in texts.values() for member in c_members(xml)),
        *fortran_interface("cuatom", fortran_sources),
        *fortran_interface("cuatom_mpi", fortran_sources),
    }
    return texts | {FACTS: "".join(f"{fact}\n" for fact in sorted(facts))}


def keeps_abi(released: str, built: str) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        old, new = Path(scratch, "released"), Path(scratch, "built")
        old.write_text(released)
        new.write_text(built)
        command = ["abidiff", "--no-added-syms", "--suppr", str(HERE / "growing.abignore")]
        run = subprocess.run([*command, old, new], stdout=subprocess.PIPE, text=True, check=False)
    if run.returncode:
        print(run.stdout)
    return run.returncode == 0


def keeps_facts(released: str, built: str) -> bool:
    lost = sorted(set(released.splitlines()) - set(built.splitlines()))
    for fact in lost[:LOSSES_SHOWN]:
        print(f"no longer true: {fact}")
    if len(lost) > LOSSES_SHOWN:
        print(f"and {len(lost) - LOSSES_SHOWN} more")
    return not lost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help="make this build the baseline")
    parser.add_argument("fortran_sources", nargs="*", type=Path)
    arguments = parser.parse_args()
    if not shutil.which("abidw"):
        sys.exit("abi: abidw was not found; install abigail-tools")

    broken = []
    for name, built in describe_build(arguments.fortran_sources).items():
        baseline = HERE / "baseline" / f"{name}.gz"
        if arguments.record:
            baseline.write_bytes(gzip.compress(built.encode(), mtime=0))
        keeps = keeps_facts if name == FACTS else keeps_abi
        if not keeps(gzip.decompress(baseline.read_bytes()).decode(), built):
            broken.append(name)
    if broken:
        sys.exit(f"abi: incompatible with the released {', '.join(broken)}; see docs/releasing.md")
    print("abi: recorded" if arguments.record else "abi: compatible with the last release")


if __name__ == "__main__":
    main()
