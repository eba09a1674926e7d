#!/usr/bin/env python3
"""How preparation, memory and the gradient grow with the data, and what summing out integers costs."""

import argparse
import json
import os
import random
import tempfile
from pathlib import Path

import posteriors
from processes import run

MARGINALISED = posteriors.PROJECT / "tests" / "data" / "marginalised"
HIERARCHICAL_LOGISTIC = """
data {
  int N;
  int J;
  array[N] int<lower=1, upper=J> group;
  vector[N] x;
  array[N] int<lower=0, upper=1> y;
}
parameters {
  real mu;
  real<lower=0> tau;
  real beta;
  vector[J] alpha;
}
model {
  tau ~ normal(0, 1);
  alpha ~ normal(mu, tau);
  for (n in 1:N) y[n] ~ bernoulli_logit(alpha[group[n]] + beta * x[n]);
}
"""


def time_model(binaries: Path, program: Path, data: Path | None) -> dict[str, float]:
    return json.loads(run([binaries / "credence-time-model", program, *([data] if data else [])]).stdout)


def report_growth(title: str, binaries: Path, program: Path, data: Path, sizes: list[int], make_data) -> None:
    print(f"\n{title}\n{'rows':>10} {'prepare s':>10} {'peak MB':>8} {'gradient ms':>12} {'ns a row':>9}")
    for size in sizes:
        data.write_text(json.dumps(make_data(size)))
        timing = time_model(binaries, program, data)
        print(
            f"{size:10} {timing['prepare']:10.3f} {timing['peak_bytes'] / 1e6:8.0f} {timing['gradient'] * 1e3:12.3f}"
            f" {timing['gradient'] / size * 1e9:9.2f}",
            flush=True,
        )


def logistic_data(rows: int) -> dict[str, object]:
    groups = 1000
    return {
        "N": rows,
        "J": groups,
        "group": random.choices(range(1, groups + 1), k=rows),
        "x": [round(random.random(), 9) for _ in range(rows)],
        "y": random.choices((0, 1), k=rows),
    }


def series_data(length: int) -> dict[str, object]:
    return {"T": length, "K": 2, "y": [random.gauss(0, 1) for _ in range(length)]}


def report_integers(binaries: Path) -> None:
    print(f"{'example':16} {'summed out us':>14} {'in the program us':>18} {'ratio':>6}")
    for by_hand in sorted(MARGINALISED.glob("*.stan")):
        example = posteriors.example(by_hand.stem)
        rounds = [
            [time_model(binaries, program, example.data)["gradient"] for program in (example.program, by_hand)]
            for _ in range(3)
        ]
        ours, theirs = (min(times) for times in zip(*rounds, strict=True))
        print(f"{by_hand.stem:16} {ours * 1e6:14.2f} {theirs * 1e6:18.2f} {ours / theirs:6.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("rows", "integers"))
    parser.add_argument("--binaries", type=Path, default=posteriors.PROJECT / "build" / "bin")
    parser.add_argument("--most", type=int, default=10_000_000, help="leaves out larger sizes")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    random.seed(1)
    with tempfile.TemporaryDirectory() as scratch:
        program, data = Path(scratch, "model.stan"), Path(scratch, "data.json")
        if arguments.what == "rows":
            program.write_text(HIERARCHICAL_LOGISTIC)
            title, sizes, make_data = "A hierarchical logistic model, as a loop", [10**5, 10**6, 10**7], logistic_data
        else:
            report_integers(arguments.binaries)
            program = posteriors.example("hidden_markov").program
            title, sizes, make_data = "The hidden Markov example", [10**3, 10**4, 10**5], series_data
        report_growth(title, arguments.binaries, program, data, [n for n in sizes if n <= arguments.most], make_data)


if __name__ == "__main__":
    main()
