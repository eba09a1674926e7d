"""Repairs and folds against a conjugate normal's closed forms, and the groups that exports compute."""

import importlib
import json
import math
import unittest
from typing import Any

from workbench import Workbench

numpy: Any = importlib.import_module("numpy")
xarray: Any = importlib.import_module("xarray")

# Observations with known errors around a mean whose prior is normal(0, 10).
PROGRAM = """
data { int N; vector[N] y; vector[N] s; array[N] int g; }
parameters { %s }
model { mu ~ normal(0, 10); y ~ normal(mu, s); }
generated quantities { %s }
"""
PLAIN = "real mu;"
# A unit vector's draws do not tell its coordinates, which leaves only refits.
UNMATCHABLE = "real mu; unit_vector[5] u;"
WRITTEN = "vector[N] log_lik; for (n in 1:N) log_lik[n] = normal_lpdf(y[n] | mu, %s);"
Y = [0.3, -1.1, 0.8, -0.2, 0.5, -0.6, 1.2, -0.9, 0.1, 1.5]
S = [1.0] * 9 + [0.1]
G = [7, 7, 3, 3, 3, 9, 9, 7, 9, 9]


def exact(index, left_out, errors=S):
    """The log predictive density of one observation, given those that are not left out."""
    kept = [i for i in range(len(Y)) if i not in left_out]
    precision = 0.01 + sum(errors[i] ** -2 for i in kept)
    mean = sum(Y[i] * errors[i] ** -2 for i in kept) / precision
    variance = 1 / precision + errors[index] ** 2
    return -0.5 * (math.log(2 * math.pi * variance) + (Y[index] - mean) ** 2 / variance)


class CrossValidationTest(Workbench):
    def sample(self, name, program=PROGRAM % (PLAIN, ""), options=(), seed=1, **changes):
        source, data = self.folder / f"{name}.stan", self.folder / f"{name}.json"
        source.write_text(program)
        data.write_text(json.dumps({"N": len(Y), "y": Y, "s": S, "g": G} | changes))
        self.succeed("sample", source, "--data", data, f"--seed={seed}", "--output", self.folder / name, *options)
        return self.folder / name

    def loo(self, *arguments):
        return json.loads(self.succeed("loo", *arguments, "--pointwise", "--json"))

    def test_repairs_reach_the_closed_form(self):
        for name, parameters, quantities, method in (
            ("matched", PLAIN, "", "moment_matching"),
            ("written", PLAIN, WRITTEN % "s[n]", "moment_matching"),
            ("refitted", UNMATCHABLE, "", "refit"),
        ):
            with self.subTest(name):
                errors = [*S[:-1], 0.2]
                run = self.sample(name, PROGRAM % (parameters, quantities), s=errors)
                truth = [exact(i, {i}, errors) for i in range(len(Y))]
                before = self.loo(run)
                self.assertEqual(before["models"][0]["high_k"], 1)
                self.assertIn("--repair", before["warnings"][0])
                self.assertGreater(abs(before["models"][0]["pointwise"][-1]["elpd"] - truth[-1]), 0.3)
                (after,) = self.loo(run, "--repair")["models"]
                self.assertEqual(after["high_k"], 0)
                self.assertEqual([point["method"] for point in after["pointwise"]], ["psis"] * 9 + [method])
                self.assertEqual(after["repaired"], after["pointwise"][-1:])
                self.assertAlmostEqual(after["pointwise"][-1]["elpd"], truth[-1], delta=0.2)
                self.assertAlmostEqual(after["elpd"], sum(truth), delta=0.25)
                self.assertAlmostEqual(after["elpd"] + after["p"], sum(before["models"][0][k] for k in ("elpd", "p")))

    def test_moments_are_matched_in_correlated_and_constrained_coordinates(self):
        # A line through a far point, whose slope is the logarithm of a positive parameter.
        program = """data { int N; vector[N] y; vector[N] s; } parameters { real a; real<lower=0> e; }
            model { a ~ normal(0, 10); e ~ lognormal(0, 10); y ~ normal(a + log(e) * s, 1); }"""
        x = numpy.array([3, 3.5, 4, 4.5, 5, 3.2, 4.2, 4.8, 3.8, 12])
        y = numpy.array([*Y[:-1], 12])
        rows = numpy.stack([numpy.ones(10), x], axis=1)
        covariance = numpy.linalg.inv(rows[:-1].T @ rows[:-1] + numpy.eye(2) / 100)
        mean, variance = rows[-1] @ covariance @ rows[:-1].T @ y[:-1], 1 + rows[-1] @ covariance @ rows[-1]
        truth = -0.5 * (math.log(2 * math.pi * variance) + (y[-1] - mean) ** 2 / variance)
        # Half of all seeds end in a refit with the default draws, and about one in six with these.
        matched = []
        for seed in range(1, 11):
            run = self.sample(f"run{seed}", program, ["--draws=4000"], seed, s=list(x), y=list(y))
            (point,) = self.loo(run, "--repair")["models"][0]["repaired"]
            matched += [point["elpd"]] * (point["method"] == "moment_matching")
        self.assertGreaterEqual(len(matched), 5)
        for elpd in matched:
            self.assertAlmostEqual(elpd, truth, delta=0.1)

    def test_a_prior_has_no_loo(self):
        for name, quantities in (("computed", ""), ("written", WRITTEN % "s[n]")):
            run = self.sample(name, PROGRAM % (PLAIN, quantities), ["--prior-only"])
            self.assertIn("has no LOO", self.fail_with("loo", run, "--repair"))

    def test_folds_reach_the_closed_form(self):
        errors = [1.0] * len(Y)
        run = self.sample("run", s=errors)
        deals = []
        for options in (("--folds=5",), ("--folds=5", "--seed=2"), ("--folds=3", "--group=g"), ("--folds=5",)):
            points = self.loo(run, *options)["models"][0]["pointwise"]
            deals.append(folds := [point["fold"] for point in points])
            for i, point in enumerate(points):
                left_out = {j for j, fold in enumerate(folds) if fold == folds[i]}
                self.assertAlmostEqual(point["elpd"], exact(i, left_out, errors), delta=0.06)
        self.assertEqual(sorted(deals[0]), [1, 1, 2, 2, 3, 3, 4, 4, 5, 5])
        self.assertNotEqual(deals[0], deals[1])
        self.assertEqual(deals[0], deals[3])
        self.assertEqual((len(set(zip(G, deals[2], strict=True))), len(set(deals[2]))), (3, 3))
        for options, words in (
            (("--folds=11",), "10 observations"),
            (("--folds=4", "--group=g"), "3 groups"),
            (("--folds=2", "--group=h"), "no variable h"),
            (("--folds=2", "--group=N"), "N cannot group y"),
        ):
            self.assertIn(words, self.fail_with("loo", run, *options))

    def test_a_refit_that_does_not_converge_is_not_used(self):
        # Only the last observation says anything of b, which has no prior.
        program = """data { int N; vector[N] y; } parameters { real a; real b; }
            model { y[1:N - 1] ~ normal(a, 1); y[N] ~ normal(b, 1); }"""
        run = self.sample("run", program, ["--draws=300", "--warmup=150", "--max-depth=5"])
        self.assertIn("did not converge", self.fail_with("loo", run, "--folds=10"))
        result = self.loo(run, "--repair")
        self.assertEqual(result["models"][0]["pointwise"][-1]["method"], "psis")
        self.assertIn("without y[10] did not converge", " ".join(result["warnings"]))

    def test_a_log_lik_that_is_not_the_likelihood_is_refused_by_line(self):
        run = self.sample("run", PROGRAM % (PLAIN, WRITTEN % "s[n] / 2"))
        self.assertNotIn("--repair", self.loo(run)["warnings"][0])
        for option in ("--repair", "--folds=2"):
            self.assertRegex(self.fail_with("loo", run, option), r":5:\d+: error: log_lik\[1\] is")
        self.assertEqual(self.loo(run, "--folds=2", "--observed=y")["models"][0]["folds"], 2)

    def test_an_outlier_out_of_reach_stays_high_or_is_right(self):
        result = self.loo(self.sample("run"), "--repair")
        (model,) = result["models"]
        if model["high_k"] == 0:
            self.assertAlmostEqual(model["pointwise"][-1]["elpd"], exact(9, {9}), delta=0.3)
        else:
            self.assertIn("without y[10] is not used", result["warnings"][0])

    def test_only_models_of_the_same_data_are_compared(self):
        first = self.sample("first")
        self.assertIn("weight", self.loo(first, self.sample("wider", s=[2.0] * 10))["models"][0])
        other = self.sample("other", PROGRAM % (PLAIN, WRITTEN % "s[n]"), y=Y[::-1])
        self.succeed("convert", self.sample("third", y=Y[::-1]), self.folder / "third.nc")
        for second in (other, self.folder / "third.nc"):
            result = self.loo(first, second)
            self.assertNotIn("weight", result["models"][0])
            self.assertIn("is 0.3 in one and 1.5 in another", result["warnings"][-1])

    def test_exports_carry_computed_groups(self):
        program = """data { int N; array[N] int g; } parameters { real<lower=0> rate; }
            model { rate ~ exponential(0.1); g[2:N] ~ poisson(rate); }"""
        file = self.folder / "run.nc"
        self.succeed("convert", self.sample("run", program), file, "--thin=2")
        rate, likelihood, replicates, observed = (
            xarray.load_dataset(file, group=group, engine="h5netcdf")[name].values
            for group, name in (
                ("posterior", "rate"),
                ("log_likelihood", "g"),
                ("posterior_predictive", "g"),
                ("observed_data", "g"),
            )
        )
        self.assertEqual((likelihood.shape, replicates.shape, list(observed)), ((4, 500, 9), (4, 500, 10), G))
        self.assertAlmostEqual(likelihood[2, 7, 1], 3 * math.log(rate[2, 7]) - rate[2, 7] - math.log(6), places=10)
        self.assertTrue(all(map(math.isnan, replicates[..., 0].flat)))
        self.assertAlmostEqual(replicates[..., 1:].mean(), rate.mean(), delta=0.1)

    def test_a_trace_is_not_sent_to_a_repair(self):
        file = self.folder / "run.nc"
        run = self.sample("run", PROGRAM % (PLAIN, WRITTEN % "s[n]"))
        self.succeed("convert", run, file)
        self.assertIn("--repair", self.succeed("summary", run, "--json"))
        self.assertNotIn("--repair", self.succeed("summary", file, "--json") + self.loo(file)["warnings"][0])
        self.assertIn("no program", self.fail_with("loo", file, "--repair"))

    def test_a_refusal_does_not_fail_an_export(self):
        program = """data { int N; vector[N] y; } parameters { real mu; }
            model { mu ~ normal(0, 1); y ~ normal(mu, 1); target += -square(y[1] * y[2] - mu); }"""
        file = self.folder / "run.nc"
        self.assertRegex(self.finished(0, ("convert", self.sample("run", program), file), {}).stderr, "left out.*:2:")
        self.assertEqual(xarray.load_dataset(file, group="posterior", engine="h5netcdf")["mu"].shape, (4, 1000))


if __name__ == "__main__":
    unittest.main()
