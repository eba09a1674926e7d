#!/usr/bin/env python3
"""Compares optimize, laplace and pathfinder with CmdStan's: their modes, and their processor time on one thread."""

import argparse
import csv
import json
import math
import os
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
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
LONGEST_REPEATED = 0.2  # Seconds.
# By default CmdStan stops further than 1e-4 from its own mode.
TIGHT = "iter=100000 algorithm=lbfgs tol_obj=1e-15 tol_rel_obj=10 tol_grad=1e-10 tol_rel_grad=1 tol_param=1e-15"


def processor_seconds(command: Sequence[str | Path], folder: Path, limit: int) -> float | None:
    """None if it fails, and the limit if it runs past that."""
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        resource.prlimit(process.pid, resource.RLIMIT_CPU, (limit, limit))
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode == -signal.SIGKILL:
        return limit
    return usage.ru_utime + usage.ru_stime if process.returncode == 0 else None


class Pair:
    """Both programs on one posterior."""

    def __init__(self, posterior: Posterior, cmdstan: CmdStan, cli: Path, scratch: Path, limit: int) -> None:
        self.posterior, self.cmdstan, self.cli, self.scratch, self.limit = posterior, cmdstan, cli, scratch, limit
        cmdstan.build(posterior.program)

    def ours(self, command: str, options: str, seed: int) -> list[str | Path]:
        data = [f"--data={self.posterior.data}"] if self.posterior.data else []
        words = f"--json --threads=1 --seed={seed} {options}".split()
        return [self.cli, command, self.posterior.program, *data, *words]

    def theirs(self, options: str, seed: int) -> float | None:
        command = [*self.cmdstan.command(self.posterior, seed), *options.split()]
        return processor_seconds(command, self.scratch, self.limit)

    def time_ours(self, method: str, seed: int) -> float | None:
        command = self.ours("sample", f"--method={method} --output={method}-{seed}", seed)
        if method == "optimize":
            command = self.ours("optimize", "", seed)
        return processor_seconds(command, self.scratch, self.limit)

    def time_theirs(self, method: str, seed: int) -> float | None:
        if method == "pathfinder":
            return self.theirs(f"pathfinder num_psis_draws={DRAWS}", seed)
        search = self.theirs(f"optimize jacobian={int(method == 'laplace')}", seed)
        if method == "optimize" or search is None or search == self.limit:
            return search
        (self.scratch / "draws.csv").replace(self.scratch / "mode.csv")
        draws = self.theirs(f"laplace mode=mode.csv draws={DRAWS}", seed)
        return None if draws is None else search + draws

    def share(self, method: str, seeds: int) -> float | None:
        """Of CmdStan's time, by the median of the seeds on which both succeed. The limit counts against Credence."""
        shares = []
        for seed in range(1, seeds + 1):
            theirs = self.time_theirs(method, seed)
            ours = self.time_ours(method, seed) if theirs else None
            if theirs and ours:
                shares.append(ours / theirs if ours < self.limit else math.inf)
            if max(theirs or 0, ours or 0) > LONGEST_REPEATED:
                break
        return statistics.median(shares) if shares else None

    def difference(self, jacobian: bool, seeds: int) -> float | None:
        """The largest between our modes from two seeds and CmdStan's highest, relative for values beyond 1."""
        modes = []
        for seed in range(1, seeds + 1):
            seconds = self.theirs(f"sig_figs=15 optimize jacobian={int(jacobian)} {TIGHT}", seed)
            if seconds == self.limit:
                break
            if seconds is None:
                continue
            lines = (self.scratch / "draws.csv").read_text().splitlines()
            (row,) = csv.DictReader(line for line in lines if not line.startswith("#"))
            modes.append({name: float(value) for name, value in row.items()})
        if not modes:
            return None
        best = max(modes, key=lambda mode: mode["lp__"])
        try:
            answers = [run(self.ours("optimize", "--jacobian" * jacobian, seed)).stdout for seed in (1, 2)]
        except BenchmarkError:
            return None
        first, second = (flattened(json.loads(answer)["values"]) for answer in answers)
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
    parser.add_argument("--limit", type=int, default=60, help="processor seconds for one run (default 60)")
    arguments = parser.parse_args()
    if not arguments.cmdstan:
        parser.error("--cmdstan is needed")
    cmdstan = CmdStan(arguments.cmdstan, arguments.executables.resolve())
    columns: dict[str, list[float]] = {name: [] for name in ("mode", "with Jacobian", *METHODS)}
    print(f"{'':40}" + "".join(f"{name:>14}" for name in columns))
    # Nothing is removed before the end, since ext4 is slow to make files where it has just removed many.
    with tempfile.TemporaryDirectory() as scratch:
        for posterior in posteriors.from_arguments(arguments):
            folder = Path(tempfile.mkdtemp(dir=scratch))
            pair = Pair(posterior, cmdstan, arguments.binaries.resolve() / "credence-cli", folder, arguments.limit)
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
