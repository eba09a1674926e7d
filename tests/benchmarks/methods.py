#!/usr/bin/env python3
"""Compares optimize, laplace and pathfinder with CmdStan's: their modes, and their processor time on one thread."""

import argparse
import csv
import json
import resource
import statistics
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import posteriors
from cmdstan import CmdStan
from posteriors import Posterior
from processes import BenchmarkError, run

METHODS = ("optimize", "laplace", "pathfinder")
DRAWS = 4000
MOST_DIFFERENCE = 1e-4
MOST_SHARE = 0.2
# By default CmdStan stops further than 1e-4 from its own mode.
TIGHT = "iter=100000 algorithm=lbfgs tol_obj=1e-15 tol_rel_obj=10 tol_grad=1e-10 tol_rel_grad=1 tol_param=1e-15"


def processor_seconds(work: Callable[[], object]) -> float:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    work()
    return used() - before


class Pair:
    """Both programs on one posterior."""

    def __init__(self, posterior: Posterior, cmdstan: CmdStan, cli: Path, scratch: Path) -> None:
        self.posterior, self.cmdstan, self.cli, self.scratch = posterior, cmdstan, cli, scratch
        cmdstan.build(posterior.program)

    def ours(self, command: str, options: str, seed: int) -> str:
        data = [f"--data={self.posterior.data}"] if self.posterior.data else []
        words = f"--json --threads=1 --seed={seed} {options}".split()
        return run([self.cli, command, self.posterior.program, *data, *words], self.scratch).stdout

    def theirs(self, options: str, seed: int) -> None:
        run([*self.cmdstan.command(self.posterior, seed), *options.split()], self.scratch)

    def run_ours(self, method: str, seed: int) -> None:
        if method == "optimize":
            self.ours("optimize", "", seed)
        else:
            self.ours("sample", f"--method={method} --output=run --overwrite", seed)

    def run_theirs(self, method: str, seed: int) -> None:
        if method == "pathfinder":
            self.theirs(f"pathfinder num_psis_draws={DRAWS}", seed)
        else:
            self.theirs(f"optimize jacobian={int(method == 'laplace')}", seed)
        if method == "laplace":
            (self.scratch / "draws.csv").replace(self.scratch / "mode.csv")
            self.theirs(f"laplace mode=mode.csv draws={DRAWS}", seed)

    def share(self, method: str, seeds: int) -> float | None:
        """Of CmdStan's time, by the median of the seeds on which it succeeds."""
        shares = []
        for seed in range(1, seeds + 1):
            try:
                theirs = processor_seconds(partial(self.run_theirs, method, seed))
            except BenchmarkError:
                continue
            shares.append(processor_seconds(partial(self.run_ours, method, seed)) / theirs)
        return statistics.median(shares) if shares else None

    def difference(self, jacobian: bool, seeds: int) -> float | None:
        """The largest between our modes from two seeds and CmdStan's highest, relative for values beyond 1."""
        modes = []
        for seed in range(1, seeds + 1):
            try:
                self.theirs(f"sig_figs=15 optimize jacobian={int(jacobian)} {TIGHT}", seed)
            except BenchmarkError:
                continue
            lines = (self.scratch / "draws.csv").read_text().splitlines()
            (row,) = csv.DictReader(line for line in lines if not line.startswith("#"))
            modes.append({name: float(value) for name, value in row.items()})
        if not modes:
            return None
        best = max(modes, key=lambda mode: mode["lp__"])
        first, second = (
            flattened(json.loads(self.ours("optimize", "--jacobian" * jacobian, seed))["values"]) for seed in (1, 2)
        )
        # Generated quantities may be random.
        text = self.posterior.program.read_text().partition("generated quantities")[0]
        names = [name for name in first if name.partition(".")[0] in text.replace(";", " ").split()]
        return max(abs(ours[name] - best[name]) / max(1, abs(best[name])) for name in names for ours in (first, second))


def flattened(values: Any, name: str = "") -> dict[str, float]:
    """Under the names of CmdStan's columns."""
    if not isinstance(values, dict | list):
        return {name[1:]: float(values)}
    parts = values.items() if isinstance(values, dict) else enumerate(values, start=1)
    return {label: value for key, part in parts for label, value in flattened(part, f"{name}.{key}").items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    posteriors.add_arguments(parser)
    parser.add_argument("--seeds", type=int, default=3, help="runs of each method (default 3)")
    arguments = parser.parse_args()
    if not arguments.cmdstan:
        parser.error("--cmdstan is needed")
    cmdstan = CmdStan(arguments.cmdstan, arguments.executables.resolve())
    columns: dict[str, list[float]] = {name: [] for name in ("mode", "with Jacobian", *METHODS)}
    print(f"{'':40}" + "".join(f"{name:>14}" for name in columns))
    with tempfile.TemporaryDirectory() as scratch:
        for posterior in posteriors.from_arguments(arguments):
            pair = Pair(posterior, cmdstan, arguments.binaries.resolve() / "credence-cli", Path(scratch))
            row = [pair.difference(jacobian, arguments.seeds) for jacobian in (False, True)]
            row += [pair.share(method, arguments.seeds) for method in METHODS]
            print(
                f"{posterior.name:40}" + "".join(f"{'-':>14}" if x is None else f"{x:14.2g}" for x in row), flush=True
            )
            for column, figure in zip(columns.values(), row, strict=True):
                column += [] if figure is None else [figure]
    worst = max(columns["mode"] + columns["with Jacobian"])
    shares = {method: statistics.median(columns[method]) for method in METHODS}
    print(f"Largest difference of modes: {worst:.2g}")
    print("Median share of CmdStan's time once it is built:", ", ".join(f"{m} {x:.2f}" for m, x in shares.items()))
    return int(worst > MOST_DIFFERENCE or max(shares.values()) > MOST_SHARE)


if __name__ == "__main__":
    sys.exit(main())
