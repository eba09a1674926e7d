#!/usr/bin/env python3
"""Times Credence's samplers and log densities beside Pyro's and NumPy's, in one run and on one core."""

import argparse
import importlib
import json
import math
import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from processes import BenchmarkError, run

LEAST_MEAN = 5.0
LEAST_CELL = 1.5
CHANCES = [0.1, 0.3, 0.4, 0.2]
RATES = [5.5, 3.2, 4.1, 5.6]
SHAPES = [2.4, 3, 6, 6]

Work = Callable[[], object]
Times = dict[tuple[str, str], float]


def pyro_work(size: int) -> dict[tuple[str, str], Work]:
    torch = importlib.import_module("torch")
    dist = importlib.import_module("pyro.distributions")
    torch.set_num_threads(1)
    torch.set_default_dtype(torch.float64)
    dist.enable_validation(False)
    parameters: dict[str, list[Any]] = {
        "Bernoulli": [0.3],
        "Beta": [2.4, 3.2],
        "Categorical": [CHANCES],
        "Cauchy": [0.5, 1.2],
        "Dirichlet": [SHAPES],
        "Exponential": [RATES],
        "Gamma": [2.4, 3.2],
        "LogNormal": [0.5, 1.2],
        "Normal": [0.5, 1.2],
        "OneHotCategorical": [CHANCES],
        "Poisson": [RATES],
        "Uniform": [0.0, 4.0],
    }

    def work_of(name: str) -> dict[tuple[str, str], Work]:
        law = getattr(dist, name)(*(torch.tensor(p if isinstance(p, list) else [p] * 4) for p in parameters[name]))
        draws = law.sample((size,))
        return {(name, "sample"): lambda: law.sample((size,)), (name, "log_prob"): lambda: law.log_prob(draws)}

    return {cell: work for name in parameters for cell, work in work_of(name).items()}


def numpy_work(size: int) -> dict[tuple[str, str], Work]:
    """NumPy at its best: scalar parameters wherever they are equal, and a row for each rate."""
    numpy = importlib.import_module("numpy")
    rng = numpy.random.default_rng(0)
    shape = (4, size)
    rates = numpy.array(RATES)[:, None]
    identity = numpy.eye(4)
    samplers: dict[str, Work] = {
        "Bernoulli": lambda: (rng.random(shape) < 0.3).astype(float),
        "Beta": lambda: rng.beta(2.4, 3.2, shape),
        "Categorical": lambda: rng.choice(4, size, p=CHANCES),
        "Cauchy": lambda: 0.5 + 1.2 * rng.standard_cauchy(shape),
        "Dirichlet": lambda: rng.dirichlet(SHAPES, size),
        "Exponential": lambda: rng.standard_exponential(shape) / rates,
        "Gamma": lambda: rng.gamma(2.4, 1 / 3.2, shape),
        "LogNormal": lambda: rng.lognormal(0.5, 1.2, shape),
        "Normal": lambda: rng.normal(0.5, 1.2, shape),
        "OneHotCategorical": lambda: identity.take(rng.choice(4, size, p=CHANCES), axis=0),
        "Poisson": lambda: [rng.poisson(rate, size) for rate in RATES],
        "Uniform": lambda: rng.uniform(0, 4, shape),
    }
    return {(name, "sample"): work for name, work in samplers.items()}


def seconds_of(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def time_credence(program: Path, size: int, repeat: int) -> Times:
    options = ["--batch-sizes", str(size), "--repeat", str(repeat), "--threads", "1", "--json"]
    rows = json.loads(run([program, "profile", "distributions", *options]).stdout)["rows"]
    return {(row["distribution"], task): row[f"{task}_seconds"] for row in rows for task in ("sample", "log_prob")}


def measure(program: Path, size: int, rounds: int, repeat: int) -> dict[str, Times]:
    """The three take turns, so that a slow spell of the machine falls on each."""
    peers = {"Pyro": pyro_work(size), "NumPy": numpy_work(size)}
    best: dict[str, Times] = {"Credence": {}, "Pyro": {}, "NumPy": {}}
    for _ in range(rounds):
        times = {"Credence": time_credence(program, size, repeat)}
        for peer, cells in peers.items():
            times[peer] = {cell: min(seconds_of(work) for _ in range(repeat)) for cell, work in cells.items()}
        for name, seconds in times.items():
            best[name] = {cell: min(value, best[name].get(cell, math.inf)) for cell, value in seconds.items()}
    return best


def report(best: dict[str, Times]) -> bool:
    print(f"{'Milliseconds':28}" + "".join(f"{name:>10}" for name in best) + f"{'Ratio':>8}")
    ratios = {}
    for cell in sorted(best["Credence"], key=lambda cell: cell[1] != "sample"):
        ratios[cell] = min(best["Pyro"][cell], best["NumPy"].get(cell, math.inf)) / best["Credence"][cell]
        columns = "".join(f"{1e3 * times[cell]:10.3f}" if cell in times else f"{'':10}" for times in best.values())
        print(f"{' '.join(cell):28}{columns}{ratios[cell]:8.1f}")
    mean = statistics.geometric_mean(ratios.values())
    worst = min(ratios, key=lambda cell: ratios[cell])
    print(f"\nGeometric mean over {len(ratios)} cells: {mean:.2f} (target {LEAST_MEAN})")
    print(f"Least: {ratios[worst]:.2f}, {' '.join(worst)} (target {LEAST_CELL})")
    return mean >= LEAST_MEAN and ratios[worst] >= LEAST_CELL


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[2] / "build", help="Credence's build")
    parser.add_argument("--size", type=int, default=100_000, help="rows in a batch")
    parser.add_argument("--rounds", type=int, default=3, help="turns that each program takes")
    parser.add_argument("--repeat", type=int, default=5, help="runs of each cell in a turn")
    options = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    try:
        best = measure(options.build / "bin" / "credence-cli", options.size, options.rounds, options.repeat)
    except (BenchmarkError, ImportError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    print(", ".join(f"{name} {sys.modules[name].__version__}" for name in ("pyro", "torch", "numpy")))
    return 0 if report(best) else 1


if __name__ == "__main__":
    sys.exit(main())
