#!/usr/bin/env python3
"""Calibration of right and wrong programs, and of those that it must refuse."""

import json
import signal
import time
import unittest

import numpy as np
from workbench import Workbench

# One right program in twenty leaves its band, but hardly any goes half as far again.
CHANCE = 1.5
DATA = {"N": 4, "y": [1, 2, 3, 4], "m": [0, 1, 0, 1], "k": [0, 1, 2, 3]}


def program(parameters, model, data="vector[N] y;", before=""):
    return f"data {{ int N; {data} }} {before}\nparameters {{ {parameters} }}\nmodel {{\n{model}\n}}"


def mean(prior="normal(0, 1)", likelihood="y ~ normal(mu, 1);"):
    return program("real mu;", f"mu ~ {prior};\n{likelihood}")


def unseen(parameters, priors):
    """Nothing is learnt of these parameters, so a rank says where the prior's draw lies in the sampler's prior."""
    return program(f"real mu; {parameters}", f"mu ~ std_normal(); y ~ normal(mu, 1); {priors}")


class CalibrationTest(Workbench):
    def command(self, model, fit=None, count=100, output="out"):
        (self.folder / "data.json").write_text(json.dumps(DATA))
        (self.folder / "model.stan").write_text(model)
        (self.folder / "fit.stan").write_text(fit or "")
        words = ["calibrate", self.folder / "model.stan", "--data", self.folder / "data.json"]
        words += ["--seed=1", "--warmup=150", f"--simulations={count}", "--output", self.folder / output, "--overwrite"]
        return words + (["--fit", self.folder / "fit.stan"] if fit else [])

    def calibrate(self, *arguments, **options):
        return json.loads(self.succeed(*self.command(*arguments, **options), "--json"))

    def readings(self, *arguments, **options):
        return {row["label"]: row["reading"] for row in self.calibrate(*arguments, **options)["rows"]}

    def deviation(self, *arguments):
        return max(row["deviation"] for row in self.calibrate(*arguments)["rows"])

    def test_right_programs_pass(self):
        self.assertEqual(self.readings(mean(), count=300), {"mu": None, "log likelihood": None})
        for name, model in {
            "ties": program(
                "real<lower=0, upper=1> p; int<lower=0, upper=1> z;",
                "z ~ bernoulli(p); k ~ poisson(1 + 2 * z);",
                "array[N] int k;",
            ),
            "an outcome that predicts another": program(
                "real a; real b;",
                "a ~ std_normal(); b ~ std_normal(); y ~ normal(b * m, 1); m ~ normal(3 * a, 1);",
                "vector[N] y; vector[N] m;",
            ),
            "bounds": unseen(
                "real<lower=1> s; real<lower=-1, upper=4> flat; ordered[2] o;", "s ~ normal(0, 2); o ~ std_normal();"
            ),
            "a bound that tilts its scale": unseen("real<lower=-2, upper=2> a; real<lower=1> x;", "x ~ normal(a, 1);"),
            "a truncation that does not": unseen(
                "real<lower=-2, upper=2> a; real<lower=1> x;", "x ~ normal(a, 1) T[1,];"
            ),
            "a walk": unseen("vector[4] x;", "x[2:4] ~ normal(x[1:3], 1); x[1] ~ normal(5, 1);"),
            "matrices": unseen("corr_matrix[2] R; simplex[3] w;", "R ~ lkj_corr(2); w ~ dirichlet([1, 2, 3]');"),
            "containers": unseen(
                "array[2] vector<lower=0>[2] v; matrix[2, 2] M;",
                "for (i in 1:2) v[i] ~ normal([-1, 3]' * i, 1); to_vector(M) ~ normal(append_row(v[2], v[1]), 0.5);",
            ),
            "a formula": unseen("real x;", "target += -x^4;"),
        }.items():
            with self.subTest(name):
                result = self.calibrate(model)
                self.assertLess(max(row["deviation"] for row in result["rows"]), CHANCE)
                is_sampled = name in ("ties", "a formula")
                self.assertEqual(result["trials"][0]["metrics"]["prior"], "sampled" if is_sampled else "exact")

    def test_wrong_fits_are_named(self):
        for fit, label, reading in [
            (mean("normal(3, 1)"), "mu", "too high"),
            (mean(likelihood="y ~ normal(mu + 2, 1);"), "mu", "too low"),
            (mean(likelihood="y ~ normal(mu, 0.4);"), "mu", "too narrow"),
            (mean("normal(0, 5)", "y ~ normal(mu, 4);"), "mu", "too wide"),
            (mean(likelihood=""), "mu", None),
            (mean(likelihood=""), "log likelihood", "underfits"),
        ]:
            with self.subTest(fit):
                self.assertEqual(self.readings(mean(), fit)[label], reading)

    def test_an_approximation_is_calibrated_only_where_it_is_exact(self):
        def deviation(model):
            rows = json.loads(self.succeed(*self.command(model), "--method=laplace", "--json"))["rows"]
            return max(row["deviation"] for row in rows)

        self.assertLess(deviation(mean()), CHANCE)
        self.assertGreater(deviation(unseen("real x;", "x ~ cauchy(0, 1);")), CHANCE)

    def test_written_replicates_take_precedence(self):
        own = "functions { real f_lpdf(real y, real m) { return -(y - m)^2 / 2; } } "
        own += mean(likelihood="for (value in y) value ~ f(mu);")
        drawn = " generated quantities {{ array[N] real y_rep = normal_rng(rep_vector(mu, N) + {}, 1); }}".format
        self.assertLess(self.deviation(own + drawn(0)), CHANCE)
        self.assertEqual(self.readings(mean() + drawn(1))["mu"], "too high")
        self.assertIn("depend on its observed values", self.fail_with(*self.command(mean() + drawn("y"))))

    def test_a_funnel_is_drawn_exactly(self):
        """NUTS cannot draw from the centred prior. The fit is not centred, and sees no data."""
        centred = unseen("real v; real x;", "v ~ normal(0, 6); x ~ normal(0, exp(v / 2));")
        free = unseen("real v; real z;", "v ~ normal(0, 6); z ~ std_normal();").replace(
            "\nmodel", " transformed parameters { real x = z * exp(v / 2); } model"
        )
        self.assertLess(self.deviation(centred, free, 300), CHANCE)

    def test_false_alarms_are_rare_over_many_quantities(self):
        """With a band of 95 % for each, 41 quantities would nearly always raise one."""
        result = self.calibrate(unseen("vector[39] x;", "x ~ std_normal();"), count=60)
        self.assertTrue(all(row["calibrated"] for row in result["rows"]))
        ranks = [value for trial in result["trials"] for key, value in trial["metrics"].items() if "rank/" in key]
        self.assertEqual(len(ranks), 41 * 60)
        self.assertAlmostEqual(np.var(ranks), 1 / 12, delta=4 * (1 / 180 / len(ranks)) ** 0.5)

    def test_refusals_name_their_line(self):
        for model, fit, message in [
            (program("real mu;", "y ~ normal(mu, 1);"), None, "model.stan:2.*improper"),
            (mean("normal(mean(y), 1)"), None, "model.stan:4.*depends on the observations"),
            (mean(likelihood="y[2:] ~ normal(mu * y[:3], 1);"), None, "model.stan:5.*depends on its observed"),
            (mean(likelihood="target += normal_lccdf(y | mu, 1);"), None, "model.stan:5.*censored"),
            (
                program(
                    "real mu;", "mu ~ std_normal();\nw ~ normal(mu, 1);", before="transformed data { vector[N] w = y; }"
                ),
                None,
                "model.stan:5.*transformed data",
            ),
            (mean(), program("real mu;", "m ~ normal(mu, 1);", "vector[N] m;"), "fit.stan:4.*does not simulate"),
            (mean(), mean().replace("mu", "nu"), "nothing to rank"),
            (unseen("real x;", "target += log_sum_exp(-(x - 30)^2, -(x + 30)^2);"), None, "cannot be relied on"),
        ]:
            with self.subTest(message):
                self.assertRegex(self.fail_with(*self.command(model, fit)), message)
                self.assertFalse((self.folder / "out").exists())

    def test_a_killed_calibration_resumes_to_the_same_ranks(self):
        whole = self.calibrate(mean(), count=200, output="whole")
        journal = self.folder / "out/results.jsonl"
        with self.started(*self.command(mean(), count=200)) as process:
            while process.poll() is None and not (journal.exists() and journal.stat().st_size):
                time.sleep(0.002)
            process.send_signal(signal.SIGKILL)
        resumed = json.loads(self.succeed("sweep", "resume", self.folder / "out", "--json"))
        self.assertEqual(resumed["rows"], whole["rows"])
        self.assertEqual(*([trial["metrics"] for trial in result["trials"]] for result in (resumed, whole)))


if __name__ == "__main__":
    unittest.main()
