#!/usr/bin/env python3
"""Processor time per leapfrog step of whole sampling processes, in Credence and in CmdStan, on one core.

Chains are short and of one length for all, and every iteration is saved with its generated quantities. The log
density and its gradient are compared too. Chains start from NAME.init.json, if that lies beside the data NAME.json.
"""

import argparse
import csv
import json
import math
import os
import random
import re
import shutil
import statistics
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

import posteriors
from cmdstan import CmdStan
from efficiency import cpu_of_children
from posteriors import Posterior
from processes import BenchmarkError, run

MEDIAN_TARGET = 20
LEAST_TARGET = 8
PREPARATION_TARGET = 0.010
# A short warm-up leaves a poor metric. Deeper trees would then hide the cost of writing draws.
MAX_DEPTH = 6
INIT_RADIUS = 0.5
# The search for a first step size is not counted, and from 1 it goes far out, where some densities are very slow.
FIRST_STEP_SIZE = 0.01
FEWEST_ITERATIONS = 10
FEWEST_STEPS = 100
MOST_ITERATIONS = 1000
MOST_CHAINS = 64


@dataclass(frozen=True)
class Timing:
    """`iterations` are those of warm-up, and again of sampling, in each chain."""

    iterations: int
    steps: int
    seconds: float
    start: float = 0  # The part of `seconds` before the first iteration, where it is known.

    @property
    def step(self) -> float:
        return self.seconds / self.steps


@dataclass(frozen=True)
class Row:
    name: str
    prepare: float
    disagreement: float
    ours: Timing
    peers: dict[str, Timing]

    def ratio(self, peer: str) -> float:
        return self.peers[peer].step / self.ours.step


def rows_of(path: Path) -> list[list[str]]:
    """Of CmdStan's output, with the header."""
    with path.open() as file:
        return list(csv.reader(line for line in file if not line.startswith("#")))


class Bench:
    def __init__(self, binaries: Path, posterior: Posterior, scratch: Path) -> None:
        self.cli = binaries / "credence-cli"
        self.posterior = posterior
        self.inputs = [posterior.program, *([f"--data={posterior.data}"] if posterior.data else [])]
        self.scratch = scratch
        self.init = (posterior.data or posterior.program).with_suffix(".init.json")

    def ask(self, *arguments: str | Path) -> dict:
        return json.loads(run([self.cli, *arguments, "--json"], self.scratch).stdout)

    def ours(self, iterations: int, chains: int) -> Timing:
        options = f"--warmup={iterations} --draws={iterations} --chains={chains} --max-depth={MAX_DEPTH}"
        options += f" --init-radius={INIT_RADIUS} --step-size={FIRST_STEP_SIZE}"
        options += " --keep-warmup --threads=1 --seed=1 --output=run"
        shutil.rmtree(self.scratch / "run", ignore_errors=True)
        before = cpu_of_children()
        report = self.ask("sample", *self.inputs, *options.split(), *([f"--init={self.init}"] * self.init.exists()))
        seconds = cpu_of_children() - before
        groups = [f"run/trace.zarr/{group}/n_steps" for group in ("warmup_sample_stats", "sample_stats")]
        steps = sum(sum(self.ask("show", group, "--values")["values"]) for group in groups)
        return Timing(
            iterations, steps, seconds, seconds * report["seconds"]["prepare"] / sum(report["seconds"].values())
        )

    def ours_for(self, iterations: int, seconds: float) -> Timing:
        """With chains for a third of that time, or for up to three times it, until the start takes under a tenth."""
        timing = self.ours(iterations, 1)
        wanted = min(max(seconds / 3, 10 * timing.start), 3 * seconds)
        chains = math.ceil((wanted - timing.start) / max(timing.seconds - timing.start, wanted / MOST_CHAINS))
        return self.ours(iterations, chains) if chains > 1 else timing

    def theirs(self, peer: CmdStan, iterations: int) -> Timing:
        options = f"sample num_warmup={iterations} num_samples={iterations} save_warmup=1"
        options += f" algorithm=hmc engine=nuts max_depth={MAX_DEPTH} stepsize={FIRST_STEP_SIZE}"
        start = self.init if self.init.exists() else INIT_RADIUS
        command = [*peer.command(self.posterior), f"init={start}", *options.split()]
        before = cpu_of_children()
        run(command, self.scratch)
        seconds = cpu_of_children() - before
        header, *draws = rows_of(self.scratch / "draws.csv")
        column = header.index("n_leapfrog__")
        return Timing(iterations, sum(round(float(draw[column])) for draw in draws), seconds)

    def theirs_for(self, peer: CmdStan, seconds: float) -> Timing:
        timing = self.theirs(peer, FEWEST_ITERATIONS)
        while (timing.seconds < seconds / 2 or timing.steps < FEWEST_STEPS) and timing.iterations < MOST_ITERATIONS:
            iterations = math.ceil(timing.iterations * max(2, min(10, seconds / timing.seconds)))
            timing = self.theirs(peer, min(MOST_ITERATIONS, iterations))
        return timing

    def disagreement(self, peer: CmdStan, dimension: int) -> float:
        """The largest relative difference in a slope, or in the log density's change, at two seeded points.

        The densities themselves may differ by a constant, which CmdStan keeps in some `~` statements.
        """
        generator = random.Random(1)
        points = [[generator.uniform(-INIT_RADIUS, INIT_RADIUS) for _ in range(dimension)] for _ in range(10)]
        (self.scratch / "points.json").write_text(json.dumps(points))
        answers = self.ask("log-density", *self.inputs, "--at=points.json")["points"]
        usable = [i for i, answer in enumerate(answers) if isinstance(answer["lp"], int | float)][:2]
        if len(usable) < 2:
            raise BenchmarkError("too few points have a finite log density")
        (self.scratch / "points.json").write_text(json.dumps({"params_r": [points[i] for i in usable]}))
        run(
            [*peer.command(self.posterior), "sig_figs=17", "log_prob", "unconstrained_params=points.json"], self.scratch
        )
        ours = [[answers[i]["lp"], *map(float, answers[i]["gradient"])] for i in usable]
        theirs = [list(map(float, row)) for row in rows_of(self.scratch / "draws.csv")[1:]]
        change = (ours[1][0] - ours[0][0]) - (theirs[1][0] - theirs[0][0])
        errors = [abs(change) / max(1, abs(theirs[0][0]), abs(theirs[1][0]))]
        for mine, other in zip(ours, theirs, strict=True):
            scale = max(1, *map(abs, other[1:]))
            errors += [abs(a - b) / scale for a, b in zip(mine[1:], other[1:], strict=True)]
        return max(errors) if all(map(math.isfinite, errors)) else math.inf

    def tolerance(self) -> float:
        """Two solvers agree only as far as their tolerances. CmdStan also approximates the slopes of some cdfs."""
        return 1e-2 if re.search(r"\b(integrate_)?ode_\w+\s*\(", self.posterior.program.read_text()) else 1e-6


def measure(bench: Bench, peers: dict[str, CmdStan], seconds: float, earlier: dict | None) -> Row:
    profile = bench.ask("profile", "model", *bench.inputs, "--seconds=0.001")
    disagreement = bench.disagreement(peers["stock"], profile["dim"])
    if not disagreement <= bench.tolerance():
        raise BenchmarkError(f"the log density or its gradient differs from CmdStan's by {disagreement:.1e}")
    timings = {name: Timing(**timing) for name, timing in earlier["peers"].items()} if earlier else {}
    if "stock" not in timings:
        timings["stock"] = bench.theirs_for(peers["stock"], seconds)
    iterations = timings["stock"].iterations
    timings = {name: timings.get(name) or bench.theirs(peer, iterations) for name, peer in peers.items()}
    ours = bench.ours_for(iterations, seconds)
    return Row(bench.posterior.name, profile["preparation_seconds"], disagreement, ours, timings)


def meets_targets(rows: list[Row], peers: list[str]) -> bool:
    prepare = statistics.median(row.prepare for row in rows)
    print(f"Preparation: median {prepare * 1e3:.1f} ms, longest {max(row.prepare for row in rows) * 1e3:.0f} ms")
    for peer in peers:
        ratios = [row.ratio(peer) for row in rows]
        print(
            f"Times {peer} CmdStan: median {statistics.median(ratios):.1f}, least {min(ratios):.1f}, "
            f"{sum(ratio < LEAST_TARGET for ratio in ratios)} under {LEAST_TARGET}"
        )
    stock = [row.ratio("stock") for row in rows]
    return statistics.median(stock) >= MEDIAN_TARGET and min(stock) >= LEAST_TARGET and prepare < PREPARATION_TARGET


def benchmark(arguments: argparse.Namespace, scratch: Path) -> bool:
    listed = posteriors.from_arguments(arguments)
    peers = {"stock": CmdStan(arguments.cmdstan, arguments.executables.resolve())}
    if arguments.tuned_cmdstan:
        peers["tuned"] = CmdStan(arguments.tuned_cmdstan, arguments.executables.resolve() / "tuned")
    earlier = {row["name"]: row for row in json.loads(arguments.reuse.read_text())["rows"]} if arguments.reuse else {}

    width = max(len(name) for name in ["posterior", *(posterior.name for posterior in listed)])
    peer_columns = "".join(f" {peer + ' us':>9} {'ratio':>6}" for peer in peers)
    print(f"{'posterior':{width}} iterations  error prepare ms   step us{peer_columns}")
    rows = []
    for posterior in listed:
        bench = Bench(arguments.binaries.resolve(), posterior, scratch)
        try:
            row = measure(bench, peers, arguments.seconds, earlier.get(posterior.name))
        except BenchmarkError as error:
            print(f"{posterior.name:{width}} failed: {error}", flush=True)
            continue
        rows.append(row)
        text = f"{row.name:{width}} {2 * row.ours.iterations:10} {row.disagreement:6.0e} {row.prepare * 1e3:10.1f}"
        text += f" {row.ours.step * 1e6:9.1f}"
        print(text, *(f"{row.peers[peer].step * 1e6:9.1f} {row.ratio(peer):6.1f}" for peer in peers), flush=True)
    if arguments.json:
        arguments.json.write_text(json.dumps({"version": 1, "rows": [asdict(row) for row in rows]}, indent=2) + "\n")
    print(f"\nMeasured {len(rows)} of {len(listed)} posteriors.")
    return bool(rows) and meets_targets(rows, list(peers)) and len(rows) == len(listed)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    posteriors.add_arguments(parser)
    add = parser.add_argument
    add("--tuned-cmdstan", type=Path, help="a second installation, with optimising flags in its make/local")
    add("--seconds", type=float, default=2, help="about how long each of CmdStan's runs takes (default 2)")
    add("--json", type=Path, help="also write every figure to this file, in seconds")
    add("--reuse", type=Path, help="take CmdStan's times from such a file; the ratios are then of two runs")
    arguments = parser.parse_args()
    if not arguments.cmdstan:
        parser.error("--cmdstan is required")
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    try:
        with tempfile.TemporaryDirectory() as scratch:
            return 0 if benchmark(arguments, Path(scratch)) else 1
    except (BenchmarkError, OSError) as error:
        print(f"steps: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
