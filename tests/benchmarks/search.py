#!/usr/bin/env python3
"""Compares guided search with Optuna's default TPE and with random search, and ASHA with no pruning."""

import argparse
import importlib
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = "1"

from processes import run
from search_problems import PROBLEMS, TRAINING_SPACE, Config, Problem, digits

HERE = Path(__file__).resolve().parent
PARTS = ("regret", "time", "asha")
TRIALS = 80
EPOCHS = 81
OBJECTIVE = {"metric": "loss", "mode": "min"}
# Differences below this are of no use to anybody, and would swamp a geometric mean.
LEAST_REGRET = 1e-3


class Tally:
    """Gives a search its noisy losses, and keeps the true loss of the trial that looked best."""

    def __init__(self, problem: Problem, seed: int) -> None:
        self.problem, self.noise = problem, random.Random(seed)
        self.losses: list[tuple[float, float]] = []
        self.seconds: list[float] = []

    def tell(self, config: Config, seconds: float) -> float:
        loss = self.problem.loss(config)
        self.losses.append((loss + self.noise.gauss(0, self.problem.noise), loss))
        self.seconds.append(seconds)
        return self.losses[-1][0]


def with_credence(binaries: Path, method: str, problem: Problem, seed: int, trials: int) -> Tally:
    tally = Tally(problem, seed)
    spec = {"space": problem.space, "num_samples": trials, "seed": seed, "objective": OBJECTIVE, "search": method}
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([binaries / "credence-time-search"], **pipes) as search:
        assert search.stdin and search.stdout
        print(json.dumps(spec), file=search.stdin)
        for _ in range(trials):
            print(json.dumps({"loss": tally.tell(*json.loads(search.stdout.readline()))}), file=search.stdin)
    return tally


def suggested(trial: Any, space: Any, path: str = "") -> Any:
    if not isinstance(space, dict):
        return space
    kind, values = next(iter(space.items()))
    if kind == "choice":
        pick = trial.suggest_categorical(path, range(len(values)))
        return suggested(trial, values[pick], f"{path}/{pick}")
    if kind in ("randint", "lograndint"):
        return trial.suggest_int(path, values[0], values[1] - 1, log=kind == "lograndint")
    if kind in ("uniform", "loguniform", "quniform"):
        return trial.suggest_float(path, *values[:2], step=(values[2:] or [None])[0], log=kind == "loguniform")
    return {key: suggested(trial, value, f"{path}/{key}") for key, value in space.items()}


def with_optuna(problem: Problem, seed: int, trials: int, untimed: int = 0) -> Tally:
    """The first `untimed` trials are random, which saves waiting for them."""
    optuna: Any = importlib.import_module("optuna")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    tally = Tally(problem, seed)
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed))
    for number in range(trials):
        if number == untimed:
            study.sampler = optuna.samplers.TPESampler(seed=seed)
        began = time.process_time()
        trial = study.ask()
        config = suggested(trial, problem.space)
        study.tell(trial, tally.tell(config, time.process_time() - began))
    return tally


def compare_regrets(options: argparse.Namespace) -> bool:
    recorded = json.loads(options.record.read_text()) if options.record and options.record.exists() else {}
    ratios: dict[str, list[float]] = {method: [] for method in options.methods}
    beats_random = True
    print(f"{'median regret':16}" + "".join(f"{name:>10}" for name in ["optuna", "random", *options.methods]))
    for name in options.problems:
        problem, losses = PROBLEMS[name], {}
        for method in ["optuna", "random", *options.methods]:
            key = f"{name} {method} {options.seeds}"
            tallies = (
                with_optuna(problem, seed, TRIALS)
                if method == "optuna"
                else with_credence(options.bin, method, problem, seed, TRIALS)
                for seed in range(options.seeds)
            )
            losses[method] = recorded.get(key) or [min(tally.losses)[1] for tally in tallies]
            if options.record and method not in options.methods:
                recorded[key] = losses[method]
                options.record.write_text(json.dumps(recorded))
        least = 0 if problem.has_known_least else min(map(min, losses.values()))
        medians = {method: statistics.median(values) - least for method, values in losses.items()}
        print(f"{name:16}" + "".join(f"{median:10.3g}" for median in medians.values()), flush=True)
        for method, own in ratios.items():
            own.append(max(medians[method], LEAST_REGRET) / max(medians["optuna"], LEAST_REGRET))
            beats_random &= medians[method] <= medians["random"]
    means = [statistics.geometric_mean(own) for own in ratios.values()]
    print(f"{'over Optuna, by the geometric mean':36}" + "".join(f"{mean:10.3f}" for mean in means))
    return beats_random and max(means) <= 0.5


def compare_times(options: argparse.Namespace) -> bool:
    passes = True
    for name in ("branin", "mixed", "sphere-10"):
        theirs = statistics.median(with_optuna(PROBLEMS[name], 1, 1020, 1000).seconds[1000:])
        ours = statistics.median(with_credence(options.bin, "tpe", PROBLEMS[name], 1, 1020).seconds[1000:])
        print(
            f"after 1,000 trials of {name}: {ours * 1e3:.2f} ms, {ours / theirs:.3f} of Optuna's {theirs * 1e3:.1f} ms"
        )
        passes &= ours <= theirs / 10
    return passes


def compare_pruning(options: argparse.Namespace) -> bool:
    """Real sweeps of the same 60 trials. An epoch counts if it was printed, also after its trial was pruned."""
    pruning: Config = {"pruning": {"method": "asha", "step": "epoch"}}
    extras: list[Config] = [{}, pruning]
    shares, gaps = [], []
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        images, labels = digits()
        importlib.import_module("numpy").savez(scratch / "digits.npz", images=images, labels=labels)
        command = [sys.executable, str(HERE / "train.py"), "digits.npz", str(EPOCHS)]
        for seed in range(options.asha_seeds):
            results = []
            for extra in extras:
                spec = {"run": {"command": command}, "space": TRAINING_SPACE, "num_samples": 60, "seed": seed}
                (scratch / "spec.json").write_text(
                    json.dumps(spec | {"objective": OBJECTIVE, "max_concurrent": 1} | extra)
                )
                words = ["sweep", "run", "spec.json", "--output=out", "--overwrite", "--json"]
                sweep = json.loads(run([options.bin / "credence-cli", *words], scratch).stdout)
                best = next(trial for trial in sweep["trials"] if trial["id"] == sweep["best"])
                epochs = sum(log.read_text().count("\n") for log in scratch.glob("out/trials/*/stdout.txt"))
                results.append((best["metrics"]["loss"], epochs))
            (whole, all_epochs), (pruned, fewer) = results
            print(f"seed {seed}: loss {whole:.4f} in {all_epochs} epochs; with ASHA {pruned:.4f} in {fewer}")
            shares.append(fewer / all_epochs)
            gaps.append(pruned / whole)
    return max(shares) <= 1 / 3 and statistics.median(gaps) <= 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--methods", nargs="+", default=["tpe", "gp"])
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, default=list(PROBLEMS))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--asha-seeds", type=int, default=5)
    parser.add_argument("--record", type=Path, help="keeps Optuna's and the random results for the next time")
    parser.add_argument("--bin", type=lambda text: Path(text).resolve(), default=HERE.parents[1] / "build/bin")
    options = parser.parse_args()
    parts = dict(zip(PARTS, (compare_regrets, compare_times, compare_pruning), strict=True))
    outcomes = [parts[name](options) for name in options.only]
    return int(not all(outcomes))


if __name__ == "__main__":
    sys.exit(main())
