#!/usr/bin/env python3
"""Fuzzes each parser, starting from the files of this repository. Build the `address` preset first."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LONGEST = 16384


def files(*patterns: str) -> list[Path]:
    folders = (ROOT / "resources", ROOT / "tests" / "data")
    return sorted(path for folder in folders for pattern in patterns for path in folder.rglob(pattern))


def contents(*patterns: str) -> list[bytes]:
    return [path.read_bytes() for path in files(*patterns)]


def first_lines(text: bytes) -> bytes:
    return text[:LONGEST].rpartition(b"\n")[0] + b"\n"


def packed(store: Path) -> bytes:
    """A folder as the sections that tests/support/parsers.cpp unpacks, the smallest files first."""
    sections = b""
    for path in sorted((path for path in store.rglob("*") if path.is_file()), key=lambda path: path.stat().st_size):
        section = f"\n=== {path.relative_to(store)}\n".encode() + path.read_bytes()
        if len(sections) + len(section) <= LONGEST:
            sections += section
    return sections


SEEDS: dict[str, Callable[[], Iterable[bytes]]] = {
    "stan": lambda: contents("*.stan"),
    "rdump": lambda: contents("examples/*/*.json"),
    "csv": lambda: map(first_lines, contents("*.csv")),
    "npy": lambda: contents("*.npy"),
    "zarr": lambda: map(packed, files("*.zarr")),
    "pymc3": lambda: contents("0/metadata.json"),
    "spec": lambda: contents("*.sweep.json"),
}


def fuzz(name: str, build: Path, seconds: int) -> bool:
    corpus, findings = build / "fuzz" / name, build / "fuzz" / "findings"
    corpus.mkdir(parents=True, exist_ok=True)
    findings.mkdir(exist_ok=True)
    for number, seed in enumerate([*SEEDS[name](), *contents(f"fuzz/{name}/*")]):
        if len(seed) <= LONGEST:
            (corpus / f"seed-{number}").write_bytes(seed)
    options = [f"-max_total_time={seconds}", f"-max_len={LONGEST}", f"-artifact_prefix={findings}/{name}-"]
    # The readers' own limits allow a buffer of 2 GiB.
    options += ["-timeout=25", "-rss_limit_mb=6000", "-malloc_limit_mb=2100"]
    log = build / "fuzz" / f"{name}.log"
    with tempfile.TemporaryDirectory() as scratch, log.open("w") as output:
        environment = os.environ | {"CREDENCE_PARSER": name, "CREDENCE_SCRATCH": scratch}
        command = [str(build / "bin" / "credence-fuzz"), *options, str(corpus)]
        status = subprocess.run(command, env=environment, stdout=output, stderr=output, check=False).returncode
    done = re.search(r"Done \d+ runs in \d+ second", log.read_text(errors="replace"))
    print(f"{name}: {done[0]}s" if status == 0 and done else f"{name}: FAILED, see {log}", flush=True)
    return status == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parsers", nargs="*", metavar="PARSER", help=f"of {', '.join(SEEDS)}; all by default")
    parser.add_argument("--build", type=Path, default=ROOT / "build-address")
    parser.add_argument("--seconds", type=int, default=600, help="for each parser")
    arguments = parser.parse_args()
    if unknown := set(arguments.parsers) - set(SEEDS):
        parser.error(f"no such parser: {', '.join(sorted(unknown))}")
    results = [fuzz(name, arguments.build, arguments.seconds) for name in arguments.parsers or SEEDS]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
