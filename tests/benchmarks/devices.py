#!/usr/bin/env python3
"""Times an OpenCL device: leapfrog steps against one core and JAX, whole fits against NumPyro, normalising an
array, and `--device auto` against the better choice. Fails if a target is missed.

It needs JAX, built for the same GPU, and NumPyro in the Python that runs it. Everything is float64.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# JAX would otherwise take three quarters of the memory that Credence needs too.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from numpyro.diagnostics import effective_sample_size
from numpyro.infer import MCMC, NUTS
from numpyro.infer.util import potential_energy

CHAINS, PREDICTORS = 4, 10
# So short that no trajectory turns, and each has all its steps.
STEP_SIZE = 1e-8
# By rows, how many times as fast a step must be as on one core, and as JAX's.
STEP_TARGETS = {10**6: (50, 2), 10**7: (0, 5)}
AUTO_TARGET = 1.1
# The family, and the levels of each grouping for a million rows.
MODELS = {
    "logistic": ("bernoulli_logit", {"g": 1000}),
    "Poisson": ("poisson_log", {"g": 1000}),
    "crossed": ("bernoulli_logit", {"g": 1000, "h": 300}),
}


def stan_program(name):
    family, groupings = MODELS[name]

    def each(text):
        return " ".join(text.replace("#", key) for key in groupings)

    return f"""
data {{ int N, K; matrix[N, K] X; array[N] int y; {each("int J_#; array[N] int #;")} }}
parameters {{ real a; vector[K] b; {each("real<lower=0> sd_#; vector[J_#] r_#;")} }}
model {{
  a ~ std_normal();
  b ~ std_normal();
  {each("sd_# ~ std_normal(); r_# ~ normal(0, sd_#);")}
  y ~ {family}(a + X * b {each("+ r_#[#]")});
}}"""


class Problem:
    """One of the models with simulated data, for both programs."""

    def __init__(self, folder, name, rows):
        family, groupings = MODELS[name]
        self.levels = {key: min(count, rows // 100) for key, count in groupings.items()}
        self.is_count = family == "poisson_log"
        random = np.random.default_rng(1)
        self.data = {"X": random.normal(size=(rows, PREDICTORS))}
        predictor = self.data["X"] @ random.normal(0, 0.2, PREDICTORS)
        for key, count in self.levels.items():
            self.data[key] = random.integers(1, count + 1, rows, dtype="i4")
            predictor += random.normal(0, 0.5, count)[self.data[key] - 1]
        if self.is_count:
            self.data["y"] = random.poisson(np.exp(predictor)).astype("i4")
        else:
            self.data["y"] = (random.logistic(size=rows) < predictor).astype("i4")
        program, file = folder / "model.stan", folder / "data.npz"
        program.write_text(stan_program(name))
        np.savez(file, **self.data)
        sizes = {"N": rows, "K": PREDICTORS} | {f"J_{key}": count for key, count in self.levels.items()}
        self.run = folder / "run"
        self.command = ["sample", program, "--data", file, *(f"--set={key}={size}" for key, size in sizes.items())]
        self.command += ["--chains", CHAINS, "--seed", 1, "--output", self.run, "--overwrite", "--json"]

    def numpyro_model(self, data):
        predictor = numpyro.sample("a", dist.Normal())
        predictor += data["X"] @ numpyro.sample("b", dist.Normal().expand([PREDICTORS]))
        for key, count in self.levels.items():
            sd = numpyro.sample(f"sd_{key}", dist.HalfNormal())
            predictor += numpyro.sample(f"r_{key}", dist.Normal(0, sd).expand([count]))[data[key] - 1]
        # Without the constants, which Credence drops too.
        cumulant = jnp.exp(predictor) if self.is_count else jax.nn.softplus(predictor)
        numpyro.factor("y", jnp.sum(data["y"] * predictor - cumulant))


def seconds_per_step(time_steps, least_seconds):
    """`time_steps` makes about as many steps as it is asked for, and gives their number and their seconds."""
    steps, seconds = time_steps(7)
    while seconds < least_seconds:
        steps, seconds = time_steps(math.ceil(steps * min(100, max(2, 1.3 * least_seconds / seconds))))
    return seconds / steps


def jax_step(problem, least_seconds):
    """All the steps run in one compiled loop, which never returns to Python."""

    @jax.jit
    def leapfrog(position, data, steps):
        def step(_, state):
            position, momentum = state
            slope = jax.vmap(jax.grad(lambda at: potential_energy(problem.numpyro_model, (data,), {}, at)))(position)
            momentum = jax.tree.map(lambda p, g: p - STEP_SIZE * g, momentum, slope)
            return jax.tree.map(lambda q, p: q + STEP_SIZE * p, position, momentum), momentum

        return jax.lax.fori_loop(0, steps, step, (position, position))

    shapes = {"a": (), "b": (PREDICTORS,)}
    for key, count in problem.levels.items():
        shapes |= {f"sd_{key}": (), f"r_{key}": (count,)}
    random = np.random.default_rng(1)
    start = {key: jnp.asarray(random.uniform(-1, 1, (CHAINS, *shape))) for key, shape in shapes.items()}
    data = jax.device_put(problem.data)

    def time_steps(steps):
        began = time.perf_counter()
        jax.block_until_ready(leapfrog(start, data, steps))
        return steps, time.perf_counter() - began

    time_steps(1)
    return seconds_per_step(time_steps, least_seconds)


class Benchmark:
    def __init__(self, arguments, folder):
        self.arguments, self.folder, self.missed = arguments, folder, []
        listed = json.loads(self.credence("devices", "--json")[0])["devices"]
        wanted = [one for one in listed if (one["name"] == arguments.device if arguments.device else one["gpu"])]
        if not wanted:
            sys.exit("There is no such device, or no GPU. `credence-cli devices` says what there is.")
        self.device = wanted[0]["name"]
        print(f"Credence on {wanted[0]['description']}; JAX {jax.__version__} on {jax.devices()[0].device_kind}")
        self.require(wanted[0]["gpu"] and jax.default_backend() == "gpu", "Credence and JAX are not both on a GPU")

    def require(self, is_met, failure):
        if not is_met:
            self.missed.append(failure)

    def credence(self, *arguments):
        """What it prints, and the seconds of the whole process."""
        began = time.perf_counter()
        process = subprocess.run(
            map(str, [self.arguments.cli, *arguments]), capture_output=True, text=True, check=False
        )
        if process.returncode != 0:
            sys.exit(process.stderr)
        return process.stdout, time.perf_counter() - began

    def sample(self, problem, device, *options):
        text, seconds = self.credence(*problem.command, "--device", device, *options)
        report = json.loads(text)
        if device not in ("auto", report["device"]):
            sys.exit(f"The model ran on {report['device']}, and not on {device}.")
        return report, seconds

    def credence_step(self, problem, device, *options):
        """In a real run, so with the sampler's own work and with writing the draws."""

        def time_steps(steps):
            depth = min(8, int(math.log2(steps + 1)))
            draws = math.ceil(steps / (2**depth - 1))
            fixed = ["--warmup", 0, "--adaptation", "none", "--step-size", STEP_SIZE, "--max-depth", depth]
            report = self.sample(problem, device, *fixed, "--draws", draws, *options)[0]
            steps = draws * (2**depth - 1)
            if report["gradients"] < CHAINS * steps:
                sys.exit("A trajectory ended early, so the steps cannot be counted.")
            return steps, report["seconds"]["sampling"]

        return seconds_per_step(time_steps, self.arguments.seconds)

    def steps(self):
        print(f"\nA leapfrog step of {CHAINS} chains of the logistic model, in ms")
        print(f"{'rows':>10} {'device':>9} {'one core':>9} {'ratio':>7} {'JAX':>9} {'ratio':>7}")
        for rows in self.arguments.rows:
            problem = Problem(self.folder, "logistic", rows)
            ours = self.credence_step(problem, self.device)
            rivals = {
                "one core": self.credence_step(problem, "cpu", "--threads", 1),
                "JAX": jax_step(problem, self.arguments.seconds),
            }
            columns = "".join(f" {1e3 * theirs:9.3f} {theirs / ours:7.2f}" for theirs in rivals.values())
            print(f"{rows:10} {1e3 * ours:9.3f}{columns}", flush=True)
            for (rival, theirs), least in zip(rivals.items(), STEP_TARGETS.get(rows, (0, 0)), strict=True):
                self.require(theirs / ours >= least, f"at {rows} rows, a step is not {least} times as fast as {rival}")

    def fit(self, problem, device):
        length = self.arguments.iterations
        return self.sample(problem, device, "--warmup", length, "--draws", length)[1]

    def fits(self):
        rows, length = self.arguments.fit_rows, self.arguments.iterations
        print(f"\nFits of {rows} rows with compiling, {CHAINS} x ({length} + {length}), and the least ESS of a and b")
        print(f"{'model':10} {'device s':>9} {'ESS':>6} {'NumPyro s':>10} {'ESS':>6} {'ratio of ESS/s':>15}")
        for name in MODELS:
            problem = Problem(self.folder, name, rows)
            seconds = self.fit(problem, self.device)
            draws = self.folder / "draws.npz"
            self.credence("convert", problem.run, draws, "--overwrite")
            with np.load(draws) as saved:
                ours = np.dstack([saved["a"], saved["b"]])

            began = time.perf_counter()
            options = {"num_chains": CHAINS, "chain_method": "vectorized", "progress_bar": False}
            sampler = MCMC(NUTS(problem.numpyro_model), num_warmup=length, num_samples=length, **options)
            sampler.run(jax.random.PRNGKey(1), jax.device_put(problem.data))
            theirs = np.dstack([np.asarray(sampler.get_samples(group_by_chain=True)[key]) for key in "ab"])
            their_seconds = time.perf_counter() - began

            our_ess, their_ess = effective_sample_size(ours), effective_sample_size(theirs)
            ratio = our_ess.min() / seconds / (their_ess.min() / their_seconds)
            columns = f"{seconds:9.2f} {our_ess.min():6.0f} {their_seconds:10.2f} {their_ess.min():6.0f}"
            print(f"{name:10} {columns} {ratio:15.2f}", flush=True)
            error = np.sqrt(ours.var((0, 1)) / our_ess + theirs.var((0, 1)) / their_ess)
            gap = np.abs(ours.mean((0, 1)) - theirs.mean((0, 1)))
            self.require(np.all(gap < 5 * error), f"a mean of the {name} model is 5 standard errors from NumPyro's")

    def choose(self, work, time_on):
        """The best of up to 15 rounds, since a tenth of a short run is noise."""
        seconds = dict.fromkeys((self.device, "cpu", "auto"), math.inf)
        end = time.perf_counter() + 10 * self.arguments.seconds
        for _ in range(15):
            seconds = {device: min(best, time_on(device)) for device, best in seconds.items()}
            if time.perf_counter() > end:
                break
        ratio = seconds["auto"] / min(seconds["cpu"], seconds[self.device])
        print(f"{work:28}{''.join(f' {value:9.3f}' for value in seconds.values())} {ratio:14.2f}", flush=True)
        self.require(ratio <= AUTO_TARGET, f"{work}: auto takes {ratio:.2f} times as long as the better choice")

    def choices(self):
        print(f"\n{'Whole processes, in s':28} {'device':>9} {'all cores':>9} {'auto':>9} {'auto / better':>14}")
        for rows in sorted({1000, max(1000, self.arguments.fit_rows // 10), self.arguments.fit_rows}):
            problem = Problem(self.folder, "logistic", rows)
            self.choose(f"a fit of {rows} rows", lambda device, problem=problem: self.fit(problem, device))
        source, output = self.folder / "array.npy", self.folder / "normalised.npy"
        values = np.random.default_rng(1).normal(100, 15, (int(self.arguments.gib * 2**17), 1024))
        np.save(source, values)

        def normalise(device):
            seconds = self.credence("convert", source, output, "--normalize", "--overwrite", "--device", device)[1]
            difference = np.abs(np.load(output, mmap_mode="r")[-1] - expected).max()
            self.require(difference < 1e-10, f"an array normalised on {device} is {difference:.1g} from NumPy's")
            return seconds

        expected = (values[-1] - values.mean()) / values.std()
        self.choose(f"normalising {self.arguments.gib:g} GiB", normalise)


def main():
    parts = ("steps", "fits", "choices")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cli", type=Path, default=Path(__file__).resolve().parents[2] / "build/bin/credence-cli")
    parser.add_argument("--device", help="such as opencl:0; by default the first GPU")
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    parser.add_argument("--rows", type=int, nargs="+", default=[10**5, 10**6, 10**7], help="for the steps")
    parser.add_argument("--seconds", type=float, default=3, help="the least time that steps are measured for")
    parser.add_argument("--fit-rows", type=int, default=10**6)
    parser.add_argument("--iterations", type=int, default=500, help="of warm-up in a fit, and then of draws")
    parser.add_argument("--gib", type=float, default=1, help="the size of the array")
    parser.add_argument("--folder", type=Path, help="on a disk with 4 GB of room")
    arguments = parser.parse_args()
    numpyro.enable_x64()
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        benchmark = Benchmark(arguments, Path(folder))
        for part in arguments.only:
            getattr(benchmark, part)()
    if benchmark.missed:
        sys.exit("\nMissed: " + ";\n        ".join(benchmark.missed))


if __name__ == "__main__":
    main()
