#!/usr/bin/env python3
"""Times sweeps on one core: making variants, the overhead of a command trial, model trials and the Sweep page."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from cmdstan import CmdStan
from processes import BenchmarkError, run

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = ROOT / "resources/sweeps/schools_prior.stan"
DATA = ROOT / "resources/sweeps/schools_prior.json"
PARTS = ("variants", "commands", "models", "page")


def write_spec(scratch: Path, spec: dict[str, Any]) -> Path:
    file = scratch / "spec.json"
    file.write_text(json.dumps(spec))
    return file


def run_sweep(binaries: Path, spec: Path, count: int) -> tuple[float, list[Any]]:
    """The wall time of the whole command, and its trials."""
    folder = spec.parent / "sweep"
    shutil.rmtree(folder, ignore_errors=True)
    finished = run([binaries / "credence-cli", "sweep", "run", spec, "--output", folder, "--json"])
    results = json.loads(finished.stdout)
    if results["done"] != count:
        raise BenchmarkError(f"only {results['done']} of {count} trials are done")
    return finished.seconds, results["trials"]


def time_variants(binaries: Path, scratch: Path) -> None:
    axis = {"grid_search": list(range(1000))}
    drawn = {"scale": {"loguniform": [0.1, 10]}, "family": {"choice": ["normal", "t"]}}
    spec = write_spec(scratch, {"space": {"a": axis, "b": axis, "c": axis, "prior": drawn, "chains": 4}})
    few, many = (json.loads(run([binaries / "credence-time-variants", spec, str(n)]).stdout) for n in (1000, 3_000_000))
    print(f"variants of a billion-point grid, with ids and tags: {3 / many['seconds']:.2f} million a second")
    print(f"  peak memory: {few['peak_kib']} KiB for 1,000 and {many['peak_kib']} KiB for 3,000,000")


def time_commands(binaries: Path, scratch: Path, count: int) -> None:
    space = {"x": {"uniform": [0, 1]}}
    spec = write_spec(scratch, {"run": {"command": ["echo", '{"x": {x}}']}, "space": space, "num_samples": count})
    swept = 1000 * run_sweep(binaries, spec, count)[0] / count
    start = time.perf_counter()
    for _ in range(count):
        subprocess.run(["echo", '{"x": 1}'], stdout=subprocess.DEVNULL, check=True)
    bare = 1000 * (time.perf_counter() - start) / count
    print(f"command trials: {swept:.2f} ms each, of which {swept - bare:.2f} ms is overhead beyond a bare loop")


def time_models(binaries: Path, scratch: Path, count: int, cmdstan: CmdStan | None) -> None:
    executable = cmdstan.build(PROGRAM) if cmdstan else None
    space = {"data": {"tau_scale": {"loguniform": [1, 20]}}}
    spec = write_spec(
        scratch, {"run": {"model": str(PROGRAM), "data": str(DATA)}, "space": space, "num_samples": count}
    )
    seconds, trials = run_sweep(binaries, spec, count)
    ess = statistics.median(trial["metrics"]["min_ess"] for trial in trials)
    print(f"{count} eight-schools trials with diagnostics and LOO: {seconds:.1f} s, median least ESS {ess:.0f}")
    if executable is None:
        return
    data = json.loads(DATA.read_text())
    start = time.perf_counter()
    for trial in trials:
        (scratch / "data.json").write_text(json.dumps(data | trial["config"]["data"]))
        options = f"sample num_chains=4 data file=data.json random seed={trial['metrics']['seed']} output refresh=0"
        run([executable, *options.split()], scratch)
    looped = time.perf_counter() - start
    print(f"  a loop over CmdStan, sampling only: {looped:.1f} s, which is {looped / seconds:.1f} times as long")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--trials", type=int, default=1000, help="of commands and of models")
    parser.add_argument("--rows", type=int, default=100_000, help="trials in the page")
    parser.add_argument("--cmdstan", type=Path, help="the folder with CmdStan's makefile")
    parser.add_argument("--executables", type=Path, default=ROOT / "build/cmdstan")
    parser.add_argument("--bin", type=Path, default=ROOT / "build/bin")
    options = parser.parse_args()
    binaries = options.bin.resolve()
    cmdstan = CmdStan(options.cmdstan.resolve(), options.executables.resolve()) if options.cmdstan else None
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        with tempfile.TemporaryDirectory() as name:
            if "variants" in options.only:
                time_variants(binaries, Path(name))
            if "commands" in options.only:
                time_commands(binaries, Path(name), options.trials)
            if "models" in options.only:
                time_models(binaries, Path(name), options.trials, cmdstan)
        if "page" in options.only:
            # The window's thread is meant to have a core beside its workers.
            os.sched_setaffinity(0, cores)
            print(run([binaries / "credence-time-sweep-page", str(options.rows)]).stdout, end="")
    except BenchmarkError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
