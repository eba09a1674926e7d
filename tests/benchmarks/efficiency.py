#!/usr/bin/env python3
"""Effective draws per CPU second, and divergences, of Credence and CmdStan, each at its defaults, on one core.

CmdStan's results are kept beside its executables, since they take hours and do not change.
"""

import argparse
import hashlib
import json
import math
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

import posteriors
from cmdstan import CmdStan
from posteriors import Posterior
from processes import BenchmarkError, run

CONVERGED_R_HAT = 1.05


@dataclass(frozen=True)
class Outcome:
    """A run that failed or ran out of time has no effective draws."""

    cpu_seconds: float
    least_ess: float = 0
    worst_r_hat: float = math.inf
    divergences: int = 0

    @property
    def converged(self) -> bool:
        return self.worst_r_hat < CONVERGED_R_HAT

    @property
    def rate(self) -> float:
        return self.least_ess / self.cpu_seconds if self.converged else 0


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Race:
    def __init__(self, arguments: argparse.Namespace, scratch: Path) -> None:
        self.binaries: Path = arguments.binaries.resolve()
        self.peer = CmdStan(arguments.cmdstan, arguments.executables.resolve()) if arguments.cmdstan else None
        self.limit: int = arguments.limit
        self.screens: bool = arguments.screen
        self.folder = scratch / "draws"

    def parameters(self, posterior: Posterior) -> list[str]:
        command = [self.binaries / "credence-time-model", "--parameters", posterior.program]
        return run([*command, *([posterior.data] if posterior.data else [])]).stdout.split()

    def finishes(self, command: list[str | Path], limit: int) -> bool:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        status = subprocess.run(
            command,
            cwd=self.folder,
            capture_output=True,
            check=False,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (limit, limit)),
        ).returncode
        return status == 0

    def outcome(self, command: list[str | Path], trace: Path, parameters: list[str]) -> Outcome:
        before = cpu_of_children()
        finished = self.finishes(command, self.limit)
        seconds = cpu_of_children() - before
        if not finished:
            return Outcome(seconds)
        summary = [
            self.binaries / "credence-cli",
            "summary",
            trace,
            "--json",
            *(f"--var={name}" for name in parameters),
        ]
        # A structural constant, such as the corner of a Cholesky factor, has neither statistic.
        answer = json.loads(run(summary).stdout)
        rows = [row for row in answer["rows"] if row["r_hat"] is not None and row["sd"] != 0]
        if not rows:
            return Outcome(seconds)
        least_ess, worst_r_hat = min(float(row["ess_bulk"]) for row in rows), max(float(row["r_hat"]) for row in rows)
        return Outcome(seconds, least_ess, worst_r_hat, answer["divergences"])

    def ours(self, posterior: Posterior, seed: int, parameters: list[str]) -> Outcome:
        command = [self.binaries / "credence-cli", "sample", posterior.program, f"--seed={seed}", "--threads=1"]
        command += ["--output=run", *([f"--data={posterior.data}"] if posterior.data else [])]
        return self.outcome(command, self.folder / "run", parameters)

    def theirs(self, peer: CmdStan, posterior: Posterior, seed: int, parameters: list[str]) -> Outcome:
        inputs = posterior.program.read_bytes() + (posterior.data.read_bytes() if posterior.data else b"")
        kept = peer.executables / "runs" / f"{posterior.name}-{seed}-{hashlib.sha256(inputs).hexdigest()[:12]}.json"
        if kept.exists() and "divergences" in kept.read_text():
            outcome = Outcome(**json.loads(kept.read_text()))
            if outcome.least_ess > 0 or outcome.cpu_seconds > 0.95 * self.limit:
                return outcome if outcome.cpu_seconds <= self.limit else Outcome(self.limit)
        if self.screens and not self.finishes(peer.sample_command(posterior, seed, chains=1), self.limit // 3):
            outcome = Outcome(self.limit)
        else:
            outcome = self.outcome(peer.sample_command(posterior, seed), self.folder, parameters)
        kept.parent.mkdir(exist_ok=True)
        kept.write_text(json.dumps(asdict(outcome)))
        return outcome


def count_divergent(outcomes: list[Outcome]) -> int:
    return sum(outcome.divergences > 0 for outcome in outcomes)


def describe(outcomes: list[Outcome]) -> str:
    seconds = statistics.median(outcome.cpu_seconds for outcome in outcomes)
    ess = statistics.median(outcome.least_ess for outcome in outcomes)
    converged = f"{sum(outcome.converged for outcome in outcomes)}/{len(outcomes)}"
    return f"{seconds:9.3f} {ess:7.0f} {converged:>5} {count_divergent(outcomes):4}"


def rate_of(outcomes: list[Outcome]) -> float:
    return statistics.median(outcome.rate for outcome in outcomes)


def compare(race: Race, listed: list[Posterior], seeds: range) -> None:
    width = max(len(posterior.name) for posterior in listed)
    columns = f"{'ESS':>7}  conv  div"
    print(f"{'':{width}} {'CPU s':>9} {columns}", *([f"{'CmdStan':>9} {columns}   ratio"] * bool(race.peer)))
    ratios: list[float] = []
    rates: list[float] = []
    converged = [0, 0]
    divergent = [0, 0]
    runs = 0
    for posterior in listed:
        parameters = race.parameters(posterior)
        peer = race.peer
        theirs = [race.theirs(peer, posterior, seed, parameters) for seed in seeds] if peer else []
        if race.screens and theirs and rate_of(theirs) == 0:
            print(f"{posterior.name:{width}} left out: CmdStan did not converge in time", flush=True)
            continue
        ours = [race.ours(posterior, seed, parameters) for seed in seeds]
        line = f"{posterior.name:{width}} {describe(ours)}"
        if theirs:
            line += f" {describe(theirs)}"
        if theirs and rate_of(theirs) > 0:
            ratios.append(rate_of(ours) / rate_of(theirs))
            line += f" {ratios[-1]:7.1f}"
        print(line, flush=True)
        runs += len(seeds)
        rates.append(rate_of(ours))
        for side, outcomes in enumerate((ours, theirs)):
            converged[side] += sum(outcome.converged for outcome in outcomes)
            divergent[side] += count_divergent(outcomes)
    print(f"\nConverged: {converged[0]} of {runs} runs; with a divergence: {divergent[0]}")
    if rates:
        print(f"Median effective draws per second: {statistics.median(rates):.0f}")
    if ratios:
        print(f"CmdStan converged: {converged[1]}; with a divergence: {divergent[1]}")
        print(
            f"Over its {len(ratios)} posteriors: median {statistics.median(ratios):.1f} times, least {min(ratios):.1f}"
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    posteriors.add_arguments(parser)
    parser.add_argument("--seeds", type=int, default=1, help="runs of each program (default 1)")
    parser.add_argument("--limit", type=int, default=900, help="CPU seconds after which a run is a loss (default 900)")
    parser.add_argument("--screen", action="store_true", help="only posteriors on which CmdStan converges in time")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    try:
        with tempfile.TemporaryDirectory() as scratch:
            compare(Race(arguments, Path(scratch)), posteriors.from_arguments(arguments), range(1, arguments.seeds + 1))
    except (BenchmarkError, OSError) as error:
        print(f"efficiency: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
