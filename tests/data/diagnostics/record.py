"""Writes arviz.json: draws, and what ArviZ 0.23 makes of them. Needs ArviZ, which the tests themselves do not."""

import json
from pathlib import Path

import arviz as az
import numpy as np

assert az.__version__.startswith("0.23")
random = np.random.default_rng(1)


def autoregression(chains, draws, correlation):
    values = random.normal(size=(chains, draws))
    for draw in range(1, draws):
        values[:, draw] += correlation * values[:, draw - 1]
    return values


with_infinities = autoregression(2, 100, 0.2)
with_infinities[0, 7] = np.inf
with_infinities[1, 30] = -np.inf
cases = {
    "independent": autoregression(4, 100, 0),
    "odd length": autoregression(3, 101, 0.5),
    "slow": autoregression(2, 700, 0.995),
    "antithetic": autoregression(2, 200, -0.8),
    "one chain": autoregression(1, 151, 0.4),
    "four draws": autoregression(2, 4, 0),
    "eleven draws": autoregression(2, 11, 0.9),
    "apart": autoregression(4, 200, 0.3) + np.arange(4)[:, None],
    "unequal spread": autoregression(3, 99, 0) * np.array([[1], [1], [5]]),
    "heavy tails": random.standard_cauchy(size=(2, 200)),
    "counts": random.poisson(2, size=(4, 75)).astype(float),
    "rare event": (random.uniform(size=(2, 200)) < 0.03).astype(float),
    "infinities": with_infinities,
}

lines = []
for name, values in cases.items():
    draws = values.round(3)
    figures = [draws.mean(), draws.std(ddof=1), *np.quantile(draws, [0.05, 0.5, 0.95])]
    figures += [az.mcse(draws, method=method) for method in ("mean", "sd")]
    figures += [az.ess(draws, method=method) for method in ("bulk", "tail")]
    figures += [az.rhat(draws)]
    lines.append(f'"{name}: figures": {json.dumps([np.asarray(figure).item() for figure in figures])}')
    lines.append(f'"{name}": {json.dumps(draws.tolist(), separators=(",", ":"))}')
Path(__file__).with_name("arviz.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
