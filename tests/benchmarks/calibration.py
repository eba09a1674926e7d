#!/usr/bin/env python3
"""Times a calibration of eight schools beside a loop over a built CmdStan, in processor time on one core."""

import argparse
import json
import os
import random
import resource
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import posteriors
from cmdstan import CmdStan
from processes import run

ROOT = Path(__file__).resolve().parents[2]
LEAST_RATIO = 10


def processor_seconds(work: Callable[[], object]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    work()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def loop(executable: Path, data: Path, count: int, options: str, scratch: Path) -> None:
    """Only CmdStan's own time counts, and not that of simulating, reading its draws or ranking them."""
    values = json.loads(data.read_text())
    normal = random.Random(1).gauss
    for seed in range(count):
        mu, tau = normal(0, 5), abs(normal(0, 5))
        values["y"] = [normal(normal(mu, tau), sigma) for sigma in values["sigma"]]
        (scratch / "data.json").write_text(json.dumps(values))
        words = f"sample {options} data file=data.json random seed={seed} output refresh=0"
        run([executable, *words.split()], scratch)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cmdstan", type=Path, required=True, help="the folder with CmdStan's makefile")
    parser.add_argument("--executables", type=Path, default=ROOT / "build/cmdstan")
    parser.add_argument("--bin", type=Path, default=ROOT / "build/bin")
    parser.add_argument("--simulations", type=int, default=1000)
    parser.add_argument("--peer-fits", type=int, default=1000, help="time so many of CmdStan's, and scale up")
    options = parser.parse_args()
    schools = posteriors.example("eight_schools")
    data = schools.program.with_suffix(".json")
    executable = CmdStan(options.cmdstan.resolve(), options.executables.resolve()).build(schools.program)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    command: list[str | Path] = [options.bin.resolve() / "credence-cli", "calibrate", schools.program, "--data", data]
    command += [f"--simulations={options.simulations}", "--seed=1", "--output=out"]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)

        def time_loop(settings: str) -> float:
            seconds = processor_seconds(lambda: loop(executable, data, options.peer_fits, settings, scratch))
            return float(seconds * options.simulations / options.peer_fits)

        ours = processor_seconds(lambda: print(run(command, scratch).stdout))
        defaults, alike = time_loop("num_chains=4"), time_loop("num_chains=2 num_warmup=150 num_samples=300 thin=2")
    print(f"{options.simulations} simulations: Credence {ours:.1f} s")
    print(f"CmdStan, 4 x 1,000 draws: {defaults:.1f} s, {defaults / ours:.1f} times as long")
    print(f"CmdStan, as few iterations as Credence: {alike:.1f} s, {alike / ours:.1f} times as long")
    return int(defaults < LEAST_RATIO * ours)


if __name__ == "__main__":
    sys.exit(main())
