#!/usr/bin/env python3
"""Times the gradients of the programs in kinds/ beside the same densities in JAX, in float64 on one core.

JAX's gradients run in a compiled loop, as in its samplers, so they do not pay for a call from Python.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax, nn
from jax.experimental.ode import odeint
from jax.scipy import linalg, stats
from posteriors import PROJECT
from processes import BenchmarkError, run

jax.config.update("jax_enable_x64", True)

TARGET_RATIO = 2
TARGET_KINDS = 6
LEAST_SECONDS = 0.2

Kind = tuple[dict, Callable]
"""The program's data, and its log density as a function of its parameters by name."""


def smoothing(random: np.random.Generator) -> Kind:
    y = 100 * np.exp(np.cumsum(random.normal(0, 0.01, 2000)))

    def density(theta):
        alpha, beta, phi = nn.sigmoid(theta[:3])

        def step(state, observed):
            forecast = state[0] + phi * state[1]
            error = observed - forecast
            return (forecast + alpha * error, phi * state[1] + alpha * beta * error), forecast

        _, forecast = lax.scan(step, (y[0], 0.0), y)
        return stats.norm.logpdf(y, forecast, jnp.exp(theta[3]) * forecast).sum()

    return {"T": len(y), "y": y}, density


def kalman(random: np.random.Generator) -> Kind:
    x = random.normal(size=(400, 3))
    y = (x * np.cumsum(random.normal(0, 0.1, x.shape), 0)).sum(1) + random.normal(size=400)

    def density(theta):
        decay, drift = jnp.diag(nn.sigmoid(theta[:3])), jnp.diag(jnp.exp(theta[3:6]))

        def step(state, row):
            mean, covariance = decay @ state[0], decay @ state[1] @ decay.T + drift
            cross = covariance @ row[0]
            spread, error = row[0] @ cross + jnp.exp(theta[6]), row[1] - row[0] @ mean
            return (mean + cross * (error / spread), covariance - jnp.outer(cross, cross) / spread), (error, spread)

        _, (error, spread) = lax.scan(step, (jnp.zeros(3), jnp.eye(3)), (x, y))
        return stats.norm.logpdf(error, 0, jnp.sqrt(spread)).sum()

    return {"T": 400, "K": 3, "x": x, "y": y}, density


def factorisation(random: np.random.Generator) -> Kind:
    user, item = random.integers(300, size=10_000), random.integers(200, size=10_000)
    y = (random.normal(size=(300, 5))[user] * random.normal(size=(200, 5))[item]).sum(1) + random.standard_t(4, 10_000)

    def density(u, v, theta):
        errors = stats.t.logpdf(y, 2 + jnp.exp(theta[0]), (u[user] * v[item]).sum(1), jnp.exp(theta[1]))
        return errors.sum() + stats.norm.logpdf(u).sum() + stats.norm.logpdf(v).sum()

    return {"N": len(y), "U": 300, "I": 200, "K": 5, "user": user + 1, "item": item + 1, "y": y}, density


def renewal(random: np.random.Generator) -> Kind:
    weights, cases = random.dirichlet(np.ones(20)), random.poisson(100, 200)

    def density(z, theta):
        def step(recent, reproduction):
            new = reproduction * (weights @ recent)
            return jnp.append(recent[1:], new), new

        _, infections = lax.scan(step, jnp.full(20, 100 * jnp.exp(theta[0])), jnp.exp(0.02 * jnp.cumsum(z)))
        size = 10 * jnp.exp(theta[1])
        return stats.norm.logpdf(z).sum() + stats.nbinom.logpmf(cases, size, size / (size + infections)).sum()

    return {"T": len(cases), "G": len(weights), "weights": weights, "cases": cases}, density


def gaussian_process(random: np.random.Generator) -> Kind:
    x = np.sort(random.uniform(0, 10, 200))
    y = np.sin(x) + random.normal(0, 0.3, 200)
    distances = (x[:, None] - x) ** 2

    def density(theta):
        kernel = jnp.exp(2 * theta[0] - distances / (2 * jnp.exp(2 * theta[1]))) + jnp.exp(theta[2]) * jnp.eye(200)
        factor = jnp.linalg.cholesky(kernel)
        return stats.norm.logpdf(linalg.solve_triangular(factor, y, lower=True)).sum() - jnp.log(jnp.diag(factor)).sum()

    return {"N": len(x), "x": x, "y": y}, density


def markov(random: np.random.Generator) -> Kind:
    x, y = random.normal(size=500), np.repeat(random.integers(3, size=50), 10) + random.normal(0, 0.5, 500)

    def density(a, b, mu, log_sigma):
        def step(alpha, row):
            return nn.logsumexp(alpha[:, None] + row[0], axis=0) + row[1], None

        rows = nn.log_softmax(a + b * x[:, None, None]), stats.norm.logpdf(y[:, None], mu, jnp.exp(log_sigma))
        return nn.logsumexp(lax.scan(step, jnp.full(3, -np.log(3)), rows)[0])

    return {"T": len(y), "K": 3, "x": x, "y": y}, density


def robust(random: np.random.Generator) -> Kind:
    x = random.normal(size=(5000, 10))
    y = x @ random.normal(size=10) + random.standard_t(4, 5000)

    def density(beta, theta):
        return stats.t.logpdf(y, 2 + jnp.exp(theta[0]), x @ beta, jnp.exp(theta[1])).sum()

    return {"N": len(y), "K": 10, "x": x, "y": y}, density


def learning(random: np.random.Generator) -> Kind:
    choice, reward = random.integers(4, size=(30, 200)), random.normal(size=(30, 200))

    def subject(a, b, choices, rewards):
        def step(value, row):
            chosen = nn.one_hot(row[0], 4)
            return value + nn.sigmoid(a) * chosen * (row[1] - value), chosen @ nn.log_softmax(jnp.exp(b) * value)

        return lax.scan(step, jnp.zeros(4), (choices, rewards))[1].sum()

    def density(a, b):
        return jax.vmap(subject)(a, b, choice, reward).sum()

    return {"S": 30, "T": 200, "K": 4, "choice": choice + 1, "reward": reward}, density


def patients(random: np.random.Generator) -> Kind:
    times, y = np.linspace(1, 12, 12), random.uniform(0, 8, (20, 12))

    def change(amount, _, rate):
        absorbed = rate[0] * amount[0]
        return jnp.stack([-absorbed, absorbed - rate[1] * amount[1] / (rate[2] + amount[1])])

    def curve(rate):
        return odeint(change, jnp.array([10.0, 0.0]), jnp.append(0, times), rate, rtol=1e-6, atol=1e-6)[1:, 1]

    def density(theta):
        return stats.norm.logpdf(y, jax.vmap(curve)(jnp.exp(theta))).sum()

    return {"P": len(y), "T": len(times), "times": times, "y": y}, density


KINDS = (smoothing, kalman, factorisation, renewal, gaussian_process, markov, robust, learning, patients)


def timer_of(density: Callable, point: dict) -> Callable[[], float]:
    """Gives the processor seconds of one of JAX's gradients."""

    @jax.jit
    def climb(start, steps):
        def step(_, state):
            value, slopes = jax.value_and_grad(lambda at: density(**at))(state[0])
            return jax.tree.map(lambda x, slope: x + 1e-300 * slope, state[0], slopes), state[1] + value

        return lax.fori_loop(0, steps, step, (start, 0.0))

    def timer() -> float:
        steps, seconds = 1, 0.0
        while seconds < LEAST_SECONDS:
            steps *= 4
            start = time.process_time()
            jax.block_until_ready(climb(point, steps))
            seconds = time.process_time() - start
        return seconds / steps

    jax.block_until_ready(climb(point, 1))
    return timer


def measure(kind: Callable, binaries: Path, repeats: int, scratch: Path) -> tuple[float, float]:
    """Credence's and JAX's best times. Raises BenchmarkError unless they compute the same."""
    data, density = kind(np.random.default_rng(1))
    program = Path(__file__).parent / "kinds" / f"{kind.__name__}.stan"
    data_file, at = scratch / "data.json", scratch / "at.json"
    data_file.write_text(json.dumps(data, default=np.ndarray.tolist))
    command = [binaries / "credence-time-model", program, data_file]
    values = json.loads(run(command).stdout)["point"]
    names = run([command[0], "--parameters", program, data_file]).stdout.split()
    point = {name: jnp.asarray(values[name], dtype=float) for name in names}

    def flat(parts: dict) -> np.ndarray:
        return np.concatenate([np.ravel(parts[name]) for name in names])

    at.write_text(json.dumps([flat(point).tolist()]))
    asked = run([binaries / "credence-cli", "log-density", program, f"--data={data_file}", f"--at={at}", "--json"])
    ours = json.loads(asked.stdout)["points"][0]
    value, slopes = jax.jit(jax.value_and_grad(lambda parts: density(**parts)))(point)
    tolerance = 1e-2 if kind is patients else 1e-8
    if not np.allclose([ours["lp"], *ours["gradient"]], [value, *flat(slopes)], rtol=tolerance, atol=tolerance):
        raise BenchmarkError(f"{kind.__name__}: the log density or its gradient differs from JAX's")
    timer = timer_of(density, point)
    times = [(json.loads(run(command).stdout)["processor_gradient"], timer()) for _ in range(repeats)]
    return min(ours for ours, _ in times), min(theirs for _, theirs in times)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--binaries", type=Path, default=PROJECT / "build" / "bin", help="where credence-time-model and the CLI are")
    add("--repeats", type=int, default=3, help="timings of each gradient (default 3)")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print(f"{'kind':17} gradient us    JAX us  ratio")
    ratios = []
    try:
        with tempfile.TemporaryDirectory() as scratch:
            for kind in KINDS:
                ours, theirs = measure(kind, arguments.binaries, arguments.repeats, Path(scratch))
                ratios.append(theirs / ours)
                print(f"{kind.__name__:17} {ours * 1e6:11.1f} {theirs * 1e6:9.1f} {ratios[-1]:6.1f}", flush=True)
    except (BenchmarkError, OSError) as error:
        print(f"kinds: {error}", file=sys.stderr)
        return 1
    count = sum(ratio >= TARGET_RATIO for ratio in ratios)
    print(f"\nAt least {TARGET_RATIO} times as fast as JAX {jax.__version__}: {count} of {len(ratios)}")
    return 0 if count >= TARGET_KINDS else 1


if __name__ == "__main__":
    sys.exit(main())
