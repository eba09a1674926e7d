"""Writes checks.json: draws, with ArviZ 0.23's LOO, comparison, HDI, E-BFMI and autocorrelation for them."""

import json
import warnings
from pathlib import Path

import arviz as az
import numpy as np

assert az.__version__.startswith("0.23")
warnings.simplefilter("ignore")
random = np.random.default_rng(2)

mu = random.normal(0, 0.3, size=(2, 150))
for draw in range(1, 150):
    mu[:, draw] += 0.5 * mu[:, draw - 1]
mu = mu.round(3)
observed = np.array([-1.2, -0.4, 0.1, 0.3, 0.9, 1.4, -0.7, 7.0])
recorded = {"mu": mu}
models = {}
for name, scale in {"narrow": 0.8, "middling": 1.5, "wide": 4.0}.items():
    likelihood = (-0.5 * ((observed - mu[..., None]) / scale) ** 2 - np.log(scale)).round(5)
    models[name] = az.from_dict({"mu": mu}, log_likelihood={"y": likelihood})
    loo = az.loo(models[name], pointwise=True)
    recorded[name] = likelihood
    recorded[f"{name}: totals"] = [loo.elpd_loo, loo.se, loo.p_loo]
    recorded[f"{name}: pointwise"] = loo.loo_i
    recorded[f"{name}: k"] = loo.pareto_k
recorded["comparison"] = az.compare(models).loc[list(models), ["rank", "elpd_diff", "dse", "weight"]]
recorded["hdi of exp(3 mu)"] = az.hdi(np.exp(3 * mu).ravel(), 0.8)
recorded["bfmi"] = az.bfmi(mu)
recorded["autocorrelation"] = az.autocorr(mu[0])[:11]

lines = [
    f'"{name}": {json.dumps(np.asarray(values, dtype=float).tolist(), separators=(",", ":"))}'
    for name, values in recorded.items()
]
Path(__file__).with_name("checks.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
