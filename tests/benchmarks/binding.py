#!/usr/bin/env python3
"""Times the binding of a table of a million rows and ten columns, in the forms that people save."""

import argparse
import json
import random
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from processes import BenchmarkError, run

TARGET_SECONDS = 1.0
PREDICTORS = [f"x{i}" for i in range(1, 8)]
GROUPS = 85
PROGRAM = """data {
  int N;
  int J;
  int K;
  array[N] int<lower=1, upper=J> county;
  array[N] int<lower=0> count;
  vector[N] y;
  matrix[N, K] x;
}
"""

Row = tuple[str, int, list[float]]


def spreadsheet(row: Row) -> str:
    return f"{row[0]},{row[1]}," + ",".join(f"{value:.6f}" for value in row[2]) + "\r\n"


def continental(row: Row) -> str:
    return spreadsheet(row).replace(",", ";").replace(".", ",")


def exact(row: Row) -> str:
    return f'"{row[0]}",{row[1]},' + ",".join(map(repr, row[2])) + "\n"


FORMS: dict[str, tuple[str, Callable[[Row], str]]] = {
    "Six decimals, CRLF": (",", spreadsheet),
    "Semicolons and decimal commas": (";", continental),
    "17 digits, quoted text": (",", exact),
}


def write_table(path: Path, delimiter: str, spell: Callable[[Row], str], rows: int) -> None:
    """Repeats a block of random rows, since Python is slow to print ten million numbers."""
    draw = random.Random(1)
    block = [
        spell((f"County {i % GROUPS}", draw.randrange(50), [draw.gauss(0, 10) for _ in range(8)])) for i in range(20000)
    ]
    with path.open("w", newline="") as file:
        file.write(delimiter.join(["county", "count", "y", *PREDICTORS]) + "\n")
        for first in range(0, rows, len(block)):
            file.write("".join(block[: rows - first]))


def time_binding(cli: Path, program: Path, table: Path, rows: int) -> float:
    finished = run([cli, "check", program, "--data", table, "--json"])
    shapes = {variable["name"]: variable["shape"] for variable in json.loads(finished.stdout)["data"]}
    if shapes["x"] != [rows, len(PREDICTORS)]:
        raise BenchmarkError(f"x was bound with the shape {shapes['x']}")
    return finished.seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cli", type=Path, default=Path(__file__).parents[2] / "build/bin/credence-cli")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()

    slowest = 0.0
    print(f"{'Form':<32}{'MB':>6}{'Median':>9}{'Best':>8}")
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "model.stan"
        program.write_text(PROGRAM)
        table = Path(folder) / "table.csv"
        for name, (delimiter, spell) in FORMS.items():
            write_table(table, delimiter, spell, options.rows)
            seconds = [time_binding(options.cli, program, table, options.rows) for _ in range(options.repeats)]
            median = statistics.median(seconds)
            slowest = max(slowest, median)
            print(f"{name:<32}{table.stat().st_size / 1e6:>6.0f}{median:>7.2f} s{min(seconds):>6.2f} s")
    limit = TARGET_SECONDS * options.rows / 1e6
    print(f"The slowest form takes {slowest / limit:.2f} of the {limit:g} s allowed.")
    return 0 if slowest < limit else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BenchmarkError as error:
        sys.exit(str(error))
