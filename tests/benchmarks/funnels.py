#!/usr/bin/env python3
"""Counts the seeds on which a centred funnel gets a clean verdict and the right mass in its neck.

The exact 5 % quantile of each scale comes from integrating the effects out, and the rest on a grid.
"""

import argparse
import json
import math
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
import zarr
from numpy.typing import NDArray
from posteriors import PROJECT
from processes import run

Array = NDArray[np.float64]
FUNNELS = PROJECT / "tests/data/funnels"
MASS = 0.05
# Three standard errors of that mass, at the 400 effective draws that a clean verdict asks for.
LARGEST_ERROR = 3 * math.sqrt(MASS * (1 - MASS) / 400)


def midpoints(low: float, high: float, count: int) -> Array:
    return low + (high - low) * (np.arange(count) + 0.5) / count


def quantile(high: float, log_density: Array) -> float:
    """Along the first axis, whose cells divide (0, high)."""
    mass = np.exp(log_density - log_density.max()).reshape(len(log_density), -1).sum(axis=1)
    return float(np.interp(MASS, np.append(0, mass.cumsum()) / mass.sum(), np.linspace(0, high, len(mass) + 1)))


def log_normal(y: Array, covariances: Array) -> Array:
    squares = np.einsum("i,...ij,j->...", y, np.linalg.inv(covariances), y)
    return np.asarray(-0.5 * (np.linalg.slogdet(covariances)[1] + squares))


def schools() -> float:
    y, error = np.array([28, 8, -3, 7, -1, 1, 18, 12.0]), np.array([15, 10, 16, 11, 9, 11, 10, 18.0])
    tau = midpoints(0, 100, 5000)
    return quantile(100, log_normal(y, 25 + np.eye(8) * (tau[:, None, None] ** 2 + error**2)) - np.log(25 + tau**2))


def walk() -> float:
    y = np.array(json.loads((FUNNELS / "walk.json").read_text())["y"])
    steps = np.minimum.outer(np.arange(len(y)), np.arange(len(y)))
    sigma = midpoints(0.5, 1.5, 50)
    rows = []
    for tau in midpoints(0, 0.6, 300):
        spectrum, vectors = np.linalg.eigh(25 + tau**2 * steps)
        variances = spectrum + sigma[:, None] ** 2
        rows.append(-0.5 * ((np.log(variances) + (y @ vectors) ** 2 / variances).sum(axis=1) + tau**2 + sigma**2 / 4))
    return quantile(0.6, np.array(rows))


def slopes() -> float:
    """Of the slopes' scale. The groups' own estimates are normal about their mean, which has a flat prior."""
    data = json.loads((FUNNELS / "slopes.json").read_text())
    design = np.column_stack([np.ones(data["N"]), data["x"]])
    estimates, squares = np.linalg.lstsq(design, np.array(data["y"]).T, rcond=None)[:2]
    scatter, noise = np.cov(estimates) * (data["J"] - 1), np.linalg.inv(design.T @ design)
    axes = midpoints(0, 1.5, 150), midpoints(0, 2.5, 40), midpoints(-1, 1, 20), midpoints(0.5, 1.7, 20)
    second, first, rho, sigma = np.meshgrid(*axes, indexing="ij", sparse=True)
    a = first**2 + sigma**2 * noise[0, 0]
    b = rho * first * second + sigma**2 * noise[0, 1]
    c = second**2 + sigma**2 * noise[1, 1]
    between = (data["J"] - 1) * np.log(a * c - b**2)
    between += (c * scatter[0, 0] - 2 * b * scatter[0, 1] + a * scatter[1, 1]) / (a * c - b**2)
    within = 2 * data["J"] * (data["N"] - 2) * np.log(sigma) + squares.sum() / sigma**2
    return quantile(1.5, np.log(1 - rho**2) - 0.5 * (between + within + first**2 + second**2 + sigma**2 / 4))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binaries", type=Path, default=PROJECT / "build/bin", help="the folder of credence-cli")
    parser.add_argument("--seeds", type=int, default=20, help="runs of each program (default 20)")
    parser.add_argument("options", nargs="*", help="for `sample`, after --")
    arguments = parser.parse_args()
    program = arguments.binaries.resolve() / "credence-cli"
    cases = [("neal", "v", statistics.NormalDist(0, 3).inv_cdf(MASS)), ("schools", "tau", schools())]
    cases += [("walk", "tau", walk()), ("slopes", "tau", slopes())]
    print("         exact 5 %  mass below: mean, least, most   clean  clean and right  divergent  gradients")
    failed = False
    for name, scale, exact in cases:
        command: list[str | Path] = [program, "sample", FUNNELS / f"{name}.stan", "--json", "--overwrite", "-o", "run"]
        command += [f"--data={file}" for file in FUNNELS.glob(f"{name}.json")] + arguments.options
        masses, clean, answers = [], [], []
        with tempfile.TemporaryDirectory() as scratch:
            for seed in range(1, arguments.seeds + 1):
                answers.append(json.loads(run([*command, f"--seed={seed}"], Path(scratch)).stdout))
                summary = json.loads(run([program, "summary", "run", "--json"], Path(scratch)).stdout)
                clean.append(not summary["findings"])
                draws = zarr.open(f"{scratch}/run/trace.zarr", mode="r")[f"posterior/{scale}"][:]
                masses.append(float(((draws[..., -1] if draws.ndim > 2 else draws) < exact).mean()))
        right = sum(ok and abs(mass - MASS) <= LARGEST_ERROR for ok, mass in zip(clean, masses, strict=True))
        print(
            f"{name:8} {exact:9.5f} {statistics.mean(masses):17.4f} {min(masses):6.3f} {max(masses):6.3f} "
            f"{sum(clean):6} {right:16} {sum(answer['divergences'] > 0 for answer in answers):10} "
            f"{statistics.median(answer['gradients'] for answer in answers):10.0f}"
        )
        failed = failed or right < 0.9 * arguments.seeds
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
