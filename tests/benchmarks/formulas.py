#!/usr/bin/env python3
"""Holds the programs that Credence writes from formulas against those of brms, under the same priors.

`agree` compares their posteriors, `race` their speed, and `rows` times a large table, which needs no peer.
"""

import argparse
import json
import math
import os
import random
import shutil
import statistics
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cmdstan import CmdStan
from efficiency import cpu_of_children
from posteriors import PROJECT, Posterior
from processes import BenchmarkError, run

# Of some thousands of standard normal values, one lies beyond this in about one run of fifty.
LARGEST_Z = 4.5
CONVERGED_R_HAT = 1.02
LEAST_RATIO = 30
MOST_SECONDS_TO_POSTERIOR = 1
MOST_SECONDS_TO_PREPARE = 3

# Name: the table, the family with any link, and the formulas.
MODELS = {
    "sleepstudy": ("sleepstudy", "gaussian", "Reaction ~ Days + (Days | Subject)"),
    "cbpp": ("cbpp", "binomial", "incidence | trials(size) ~ factor(period) + (1 | herd)"),
    "epilepsy": ("epilepsy", "poisson", "count ~ zAge + zBase * Trt + (1 | patient)"),
    "uncorrelated": ("sleepstudy", "gaussian", "Reaction ~ Days + (Days || Subject)", "sigma ~ Days + (1 | Subject)"),
    "nested": ("Pastes", "gaussian", "strength ~ 1 + (1 | batch/cask)"),
    "crossed": ("Penicillin", "gaussian", "diameter ~ 1 + (1 | plate) + (1 | sample)"),
    "three_effects": ("Oats", "gaussian", "yield ~ nitro + Variety + (Variety | Block)"),
    "smooth": ("mcycle", "gaussian", "accel ~ s(times)"),
    "smooth_sigma": ("cars", "gaussian", "dist ~ speed + I(speed^2)", "sigma ~ s(speed, k = 5)"),
    "monotonic": ("birthwt", "bernoulli", "low ~ age + mo(ftv) + I(lwt > 120)"),
    "probit": ("birthwt", "bernoulli probit", "low ~ (age + smoke + ui)^2 - age:ui"),
    "ar": ("Ovary", "gaussian", "follicles ~ sin(6.2832 * Time) + ar(Time, Mare) + (1 | Mare)"),
    "ar2": ("LakeHuron", "student", "level ~ year + ar(year, p = 2)"),
    "meta_analysis": ("schools", "gaussian", "y | se(se) ~ 1 + (1 | school)"),
    "se_and_sigma": ("schools", "student", "y | se(se, sigma = TRUE) ~ 1"),
    "student": ("ToothGrowth", "student", "len ~ supp * factor(dose)", "sigma ~ supp"),
    "truncated": ("cats", "gaussian", "Bwt | trunc(lb = 2) ~ Sex + Hwt"),
    "log_link": ("trees", "gaussian log", "Volume ~ log(Girth) + sqrt(Height)"),
    "lognormal": ("motors", "lognormal", "time | cens(1 - cens) ~ I(1000 / (temp + 273))"),
    "gamma": ("cars", "gamma", "dist ~ poly(speed, 3)"),
    "weibull": ("kidney", "weibull", "time | cens(censored) ~ scale(age) + sex + (1 | patient)"),
    "exponential": ("kidney", "exponential", "time | cens(censored) ~ 0 + disease + sex"),
    "beta": ("swiss", "beta", "I(Fertility / 100) ~ Education + Catholic", "phi ~ scale(Catholic)"),
    "cloglog": ("menarche", "binomial cloglog", "Menarche | trials(Total) ~ Age"),
    "beta_binomial": ("cbpp", "beta_binomial", "incidence | trials(size) ~ factor(period)"),
    "offset": ("Insurance", "poisson", "Claims ~ factor(District) + Age + offset(log(Holders))"),
    "truncated_counts": ("warpbreaks", "poisson", "breaks | trunc(lb = 10, ub = 70) ~ wool + wool:tension"),
    "negbinomial": ("quine", "negbinomial", "Days ~ Eth/Age", "shape ~ Eth"),
    "zi_poisson": ("epilepsy", "zero_inflated_poisson", "count ~ zBase + Trt", "zi ~ zBase"),
    "zi_negbinomial": ("quine", "zero_inflated_negbinomial", "Days ~ Eth + Sex"),
    "zi_binomial": ("cbpp", "zero_inflated_binomial", "incidence | trials(size) ~ period"),
    "hurdle_poisson": ("epilepsy", "hurdle_poisson", "count ~ zBase + Trt", "hu ~ Trt"),
    "hurdle_negbinomial": ("quine", "hurdle_negbinomial", "Days ~ Eth + Lrn"),
    "cumulative": ("inhaler", "cumulative", "rating ~ treat + period + carry"),
    "ordered_probit": ("inhaler", "cumulative probit", "rating ~ treat"),
    "categorical": ("housing", "categorical", "Sat | weights(Freq) ~ Infl + Cont"),
}
RACED = ["sleepstudy", "cbpp", "epilepsy"]

Rows = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Bench:
    cli: Path
    rscript: str
    folder: Path
    cmdstan: CmdStan | None

    def write(self, name: str) -> dict[str, Any]:
        """Writes Credence's program, and gives what formulas.R needs to write brms's."""
        table, family, *formulas = MODELS[name]
        family, _, link = family.partition(" ")
        model = {"table": f"{table}.csv", "family": family, "formulas": formulas, "stem": f"brms_{name}"}
        command = [*formulas, f"--data={table}.csv", f"--family={family}", *([f"--link={link}"] if link else [])]
        written = self.credence("formula", *command, f"--output={name}.stan", "--overwrite")
        return model | {"priors": written["priors"]} | ({"link": link} if link else {})

    def prepare(self, names: Sequence[str]) -> None:
        script = Path(__file__).with_suffix(".R")
        run([self.rscript, script, "tables", self.folder, *{MODELS[name][0] for name in names}])
        (self.folder / "models.json").write_text(json.dumps([self.write(name) for name in names]))
        run([self.rscript, script, "programs", "models.json"], self.folder)

    def credence(self, *arguments: str) -> Any:
        return json.loads(run([self.cli, *arguments, "--json"], self.folder).stdout)

    def sample(self, program: str, data: str, *options: str) -> None:
        self.credence("sample", program, f"--data={data}", "--output=run", "--overwrite", "--threads=1", *options)

    def sample_in_cmdstan(self, name: str, seed: int, *options: str) -> None:
        if self.cmdstan is None:
            raise BenchmarkError("this needs --cmdstan")
        posterior = Posterior(self.folder / f"brms_{name}.stan", self.folder / f"brms_{name}.json")
        shutil.rmtree(self.folder / "draws", ignore_errors=True)
        (self.folder / "draws").mkdir()
        run([*self.cmdstan.sample_command(posterior, seed), *options], self.folder / "draws")

    def summary(self, trace: str) -> Rows:
        return {row["label"]: row for row in self.credence("summary", trace)["rows"]}

    def pairs(self, name: str) -> list[dict[str, Any]]:
        return list(json.loads((self.folder / f"brms_{name}.pairs.json").read_text()))


def z_scores(ours: dict[str, Any], theirs: dict[str, Any], factor: float) -> list[float]:
    return [
        abs(ours[key] - scale * theirs[key]) / math.hypot(ours[f"mcse_{key}"], scale * theirs[f"mcse_{key}"])
        for key, scale in (("mean", factor), ("sd", abs(factor)))
    ]


def agree(bench: Bench, names: Sequence[str], in_cmdstan: Sequence[str], draws: int) -> bool:
    careful = [f"--draws={draws}", "--target-accept=0.95"]
    everything: list[float] = []
    failures = 0
    print(f"{'':20} {'brms in':>8} quantities  largest z  largest R-hat")
    for name in names:
        bench.sample(f"{name}.stan", f"{name}.bindings.json", "--seed=1", *careful)
        ours = bench.summary("run")
        if name in in_cmdstan:
            bench.sample_in_cmdstan(name, 2, f"num_samples={draws}", "adapt", "delta=0.95")
        else:
            bench.sample(f"brms_{name}.stan", f"brms_{name}.json", "--seed=2", *careful)
        theirs = bench.summary("draws" if name in in_cmdstan else "run")
        rows = [(ours[pair["ours"]], theirs[pair["theirs"]], pair["factor"]) for pair in bench.pairs(name)]
        scores = [(z, row[0]["label"]) for row in rows for z in z_scores(*row)]
        r_hat = max(side["r_hat"] for row in rows for side in row[:2])
        z, label = max(scores)
        everything += [score for score, _ in scores]
        failures += z > LARGEST_Z or r_hat > CONVERGED_R_HAT
        engine = "CmdStan" if name in in_cmdstan else "Credence"
        print(f"{name:20} {engine:>8} {len(rows):10} {z:10.2f} {r_hat:14.3f}  {label}", flush=True)
    spread = math.sqrt(statistics.fmean(z * z for z in everything))
    print(
        f"\n{len(names) - failures} of {len(names)} agree. {len(everything)} z scores, of root mean square {spread:.2f}"
    )
    return failures == 0


def race(bench: Bench, names: Sequence[str], seeds: int) -> bool:
    print(f"{'':12} {'CPU s':>7} {'ESS':>6} {'CmdStan':>8} {'ESS':>6} {'ratio':>6}")
    ratios, slowest = [], 0.0
    for name in names:
        if bench.cmdstan:
            bench.cmdstan.build(bench.folder / f"brms_{name}.stan")
        results = []
        for seed in range(1, seeds + 1):
            start = cpu_of_children()
            bench.write(name)
            bench.sample(f"{name}.stan", f"{name}.bindings.json", f"--seed={seed}")
            middle = cpu_of_children()
            bench.sample_in_cmdstan(name, seed)
            result = []
            for side, trace, seconds in (
                ("ours", "run", middle - start),
                ("theirs", "draws", cpu_of_children() - middle),
            ):
                rows = bench.summary(trace)
                result += [seconds, min(rows[pair[side]]["ess_bulk"] for pair in bench.pairs(name))]
            results.append([*result, result[1] / result[0] / (result[3] / result[2])])
        seconds, ess, peer_seconds, peer_ess, ratio = map(statistics.median, zip(*results, strict=True))
        print(f"{name:12} {seconds:7.3f} {ess:6.0f} {peer_seconds:8.2f} {peer_ess:6.0f} {ratio:6.1f}", flush=True)
        ratios.append(ratio)
        slowest = max(slowest, seconds)
    print(f"\nMedian: {statistics.median(ratios):.1f} times the effective draws per second")
    return statistics.median(ratios) >= LEAST_RATIO and slowest < MOST_SECONDS_TO_POSTERIOR


def many_rows(bench: Bench) -> bool:
    generator = random.Random(1)
    with (bench.folder / "large.csv").open("w") as table:
        table.write("y,x,arm,site\n")
        for _ in range(1_000_000):
            x, arm, site = generator.gauss(0, 1), generator.choice("abc"), generator.randrange(1000)
            table.write(f"{x + math.sin(site) + generator.gauss(0, 1):.4f},{x:.4f},{arm},site {site}\n")
    slowest = 0.0
    for formula in ("y ~ x + arm + (1 | site)", "y ~ x * arm + (x | site)"):
        start = cpu_of_children()
        bench.credence("formula", formula, "--data=large.csv", "--output=large.stan", "--overwrite")
        written = cpu_of_children()
        bench.credence("check", "large.stan", "--data=large.bindings.json")
        end = cpu_of_children()
        print(f"{formula}: {written - start:.2f} CPU s to write, and {end - written:.2f} to read and prepare")
        slowest = max(slowest, end - start)
    return slowest < MOST_SECONDS_TO_PREPARE


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("what", choices=["agree", "race", "rows"])
    add("names", nargs="*", metavar="MODEL", help=f"of {', '.join(MODELS)}")
    add("--rscript", default="Rscript", help="one that has brms, cmdstanr and lme4")
    add("--cmdstan", type=Path, help="the folder of CmdStan as installed; without it, Credence samples brms's programs")
    add("--in-cmdstan", nargs="+", metavar="MODEL", help="use CmdStan for these alone")
    add("--executables", type=Path, default=PROJECT / "build" / "cmdstan", help="where CmdStan's models are kept")
    add("--binaries", type=Path, default=PROJECT / "build" / "bin", help="the folder of credence-cli")
    add("--draws", type=int, default=2500, help="in each of four chains, for agree (default 2500)")
    add("--seeds", type=int, default=5, help="runs of each program, for race (default 5)")
    add("--keep", type=Path, help="work in this folder, and leave the programs there")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(MODELS):
        parser.error(f"there is no model {unknown.pop()}")
    if arguments.what != "agree":
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    peer = CmdStan(arguments.cmdstan, arguments.executables.resolve()) if arguments.cmdstan else None
    try:
        with tempfile.TemporaryDirectory() as scratch:
            folder = (arguments.keep or Path(scratch)).resolve()
            folder.mkdir(exist_ok=True)
            bench = Bench(arguments.binaries.resolve() / "credence-cli", arguments.rscript, folder, peer)
            if arguments.what == "rows":
                return 0 if many_rows(bench) else 1
            names = arguments.names or (RACED if arguments.what == "race" else list(MODELS))
            bench.prepare(names)
            if arguments.what == "race":
                return 0 if race(bench, names, arguments.seeds) else 1
            return 0 if agree(bench, names, arguments.in_cmdstan or (names if peer else []), arguments.draws) else 1
    except (BenchmarkError, OSError) as error:
        print(f"formulas: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
