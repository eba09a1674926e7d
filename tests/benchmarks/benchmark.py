#!/usr/bin/env python3
"""Times Credence's preparation and gradient, and CmdStan's gradient at the same point, on one core.

With no programs and no list it runs the examples. Without --cmdstan it times Credence alone.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path

import posteriors
from cmdstan import CmdStan
from posteriors import Posterior
from processes import BenchmarkError, run

WHOLE_RUN_REPEATS = 9


@dataclass
class Row:
    """Times are in seconds. `prepare` runs from the files to a ready model, and includes `read`, for the data."""

    name: str
    dimension: int
    read: float
    prepare: float
    gradient: float
    every_row_gradient: float  # With row merging and sufficient statistics off.
    peer_gradients: dict[str, float] = field(default_factory=dict)
    peer_failures: dict[str, str] = field(default_factory=dict)

    def ratio(self, peer: str) -> float:
        return self.peer_gradients[peer] / self.gradient


def measure(posterior: Posterior, binaries: Path, peers: dict[str, CmdStan], repeats: int, scratch: Path) -> Row:
    """The programs take turns, so that a busy spell hits both, and each keeps its best gradient."""
    command = [binaries / "credence-time-model", posterior.program, *([posterior.data] if posterior.data else [])]
    point = scratch / "point.json"
    ours = []
    theirs: dict[str, list[float]] = {name: [] for name in peers}
    failures: dict[str, str] = {}
    for _ in range(repeats):
        ours.append(json.loads(run(command).stdout))
        point.write_text(json.dumps(ours[-1]["point"]))
        for name, peer in peers.items():
            try:
                if name not in failures:
                    theirs[name].append(peer.gradient_seconds(posterior, point, scratch))
            except BenchmarkError as error:
                failures[name] = str(error)
    return Row(
        name=posterior.name,
        dimension=ours[0]["dimension"],
        read=statistics.median(timing["read"] for timing in ours),
        prepare=statistics.median(timing["prepare"] for timing in ours),
        gradient=min(timing["gradient"] for timing in ours),
        every_row_gradient=min(timing["every_row_gradient"] for timing in ours),
        peer_gradients={name: min(times) for name, times in theirs.items() if name not in failures},
        peer_failures=failures,
    )


def measure_whole_run(binaries: Path, peers: dict[str, CmdStan], scratch: Path) -> dict[str, float]:
    """Median wall seconds to 4 x 1,000 saved draws of eight schools: Credence from source, CmdStan once built."""
    schools = posteriors.example("eight_schools")
    sample: list[str | Path] = [binaries / "credence-cli", "sample", schools.program, f"--data={schools.data}"]
    sample += ["--chains=4", "--draws=1000", "--seed=1", "--threads=1"]
    times: dict[str, list[float]] = {name: [] for name in ["credence", *peers]}
    for repeat in range(WHOLE_RUN_REPEATS):
        times["credence"].append(run([*sample, "--output", scratch / f"run-{repeat}"]).seconds)
        for name, peer in peers.items():
            times[name].append(peer.sample_seconds(schools, scratch))
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def medians(rows: list[Row], peers: list[str]) -> dict[str, float]:
    if not rows:
        return {}
    result = {
        "prepare": statistics.median(row.prepare for row in rows),
        "gradient": statistics.median(row.gradient for row in rows),
    }
    for peer in peers:
        if shared := [row for row in rows if peer in row.peer_gradients]:
            result[f"{peer}_ratio"] = statistics.median(row.ratio(peer) for row in shared)
            result[f"{peer}_least_ratio"] = min(row.ratio(peer) for row in shared)
            result[f"{peer}_every_row_ratio"] = statistics.median(
                row.peer_gradients[peer] / row.every_row_gradient for row in shared
            )
    return result


def format_row(row: Row, peers: list[str], width: int) -> str:
    text = f"{row.name:{width}} {row.dimension:9} {row.prepare * 1e3:11.2f} {row.gradient * 1e6:12.3f}"
    for peer in peers:
        if peer in row.peer_gradients:
            text += f" {row.peer_gradients[peer] * 1e6:12.3f} {row.ratio(peer):7.2f}"
        else:
            text += f"  {peer} failed: {row.peer_failures[peer]}"
    return text


def print_summary(rows: list[Row], listed: int, peers: list[str], whole_run: dict[str, float]) -> None:
    middle = medians(rows, peers)
    print(f"\nMeasured {len(rows)} of {listed} posteriors.")
    if rows:
        longest = max(row.prepare for row in rows)
        print(f"Median preparation: {middle['prepare'] * 1e3:.2f} ms; longest: {longest * 1e3:.0f} ms")
        print(f"Median gradient: {middle['gradient'] * 1e6:.3f} us")
    for peer in peers:
        if count := sum(peer in row.peer_gradients for row in rows):
            print(f"Median speed per gradient: {middle[f'{peer}_ratio']:.2f} times {peer} CmdStan, over {count}")
            print(f"  least: {middle[f'{peer}_least_ratio']:.2f}")
            print(f"  median without row merging and sufficient statistics: {middle[f'{peer}_every_row_ratio']:.2f}")
    print(f"Eight schools, from source to 4 x 1,000 saved draws: {whole_run['credence'] * 1e3:.1f} ms")
    for peer in peers:
        share = whole_run["credence"] / whole_run[peer]
        print(f"  {share:.2f} of the {whole_run[peer] * 1e3:.1f} ms that {peer} CmdStan takes once built")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    posteriors.add_arguments(parser)
    add = parser.add_argument
    add("--tuned-cmdstan", type=Path, help="a second installation, with optimising flags in its make/local")
    add("--repeats", type=int, default=3, help="timings of each gradient, of 0.2 s each (default 3)")
    add("--json", type=Path, help="also write every figure to this file, in seconds")
    arguments = parser.parse_args()
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    for home in (arguments.cmdstan, arguments.tuned_cmdstan):
        if home and not (home / "makefile").is_file():
            parser.error(f"{home} is not CmdStan's folder: it has no makefile")
    return arguments


def benchmark(arguments: argparse.Namespace, scratch: Path) -> bool:
    listed = posteriors.from_arguments(arguments)
    binaries, executables = arguments.binaries.resolve(), arguments.executables.resolve()
    peers = {}
    if arguments.cmdstan:
        peers["stock"] = CmdStan(arguments.cmdstan, executables)
    if arguments.tuned_cmdstan:
        peers["tuned"] = CmdStan(arguments.tuned_cmdstan, executables / "tuned")

    width = max(len(name) for name in ["posterior", *(posterior.name for posterior in listed)])
    peer_columns = "".join(f" {peer + ' us':>12} {'ratio':>7}" for peer in peers)
    print(f"{'posterior':{width}} dimension  prepare ms  gradient us{peer_columns}")
    rows, failures = [], {}
    for posterior in listed:
        try:
            rows.append(measure(posterior, binaries, peers, arguments.repeats, scratch))
            print(format_row(rows[-1], list(peers), width), flush=True)
        except BenchmarkError as error:
            failures[posterior.name] = str(error)
            print(f"{posterior.name:{width}} failed: {error}", flush=True)

    whole_run = measure_whole_run(binaries, peers, scratch)
    print_summary(rows, len(listed), list(peers), whole_run)
    if arguments.json:
        report = {"version": 1, "rows": [asdict(row) for row in rows], "failures": failures}
        report |= {"medians": medians(rows, list(peers)), "eight_schools": whole_run}
        arguments.json.write_text(json.dumps(report, indent=2) + "\n")
    return bool(rows)


def main() -> int:
    arguments = parse_arguments()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    try:
        with tempfile.TemporaryDirectory() as scratch:
            return 0 if benchmark(arguments, Path(scratch)) else 1
    except (BenchmarkError, OSError, UnicodeError) as error:
        print(f"benchmark: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
