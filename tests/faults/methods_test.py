#!/usr/bin/env python3
"""Modes, approximations, goals of precision and the place of divergences, against closed forms."""

import json
import math
import unittest

import numpy as np
import zarr
from workbench import Workbench

GAMMA = "parameters { real<lower=0> x; } model { x ~ gamma(30, 20); }"
CAUCHY = """parameters { vector[5] x; } model { x ~ cauchy(0, 1); }
generated quantities { vector[5] log_lik = -square(x); real lprior = 0; }"""
# No setting gets a trajectory past the wall in the funnel's neck.
FUNNEL = """parameters { vector[3] other;
  real<lower=0> tau;
  vector[8] x; }
transformed parameters { real copy = tau; }
model { other ~ std_normal(); tau ~ lognormal(0, 1); x ~ normal(0, tau); if (tau < 0.2) reject("wall"); }"""
TWO_MODES = """parameters { real x; }
model { target += log_mix(0.3, normal_lpdf(x | -6, 1), normal_lpdf(x | 6, 1)); }"""
COUNTS = [3, 0, 7, 2, 1, 4, 2, 5]
POISSON = """data { array[8] int y; } parameters { real<lower=0> rate; }
model { rate ~ gamma(2, 1); y ~ poisson(rate); }"""


class Methods(Workbench):
    def answer(self, *arguments):
        return json.loads(self.succeed(*arguments, "--json", cwd=self.folder))

    def inputs(self, program, data):
        (self.folder / "model.stan").write_text(program)
        (self.folder / "data.json").write_text(json.dumps(data))
        return "model.stan", "--data", "data.json", "--seed", "1"

    def optimize(self, program, *options, **data):
        return self.answer("optimize", *self.inputs(program, data), *options)

    def sampling(self, program, *options, output="run", **data):
        return "sample", *self.inputs(program, data), "-o", output, "--overwrite", *options

    def sample(self, program, *options, output="run", **data):
        """Returns the summary."""
        self.answer(*self.sampling(program, *options, output=output, **data))
        return self.answer("summary", output)

    def stored(self, name, run="run"):
        return zarr.open(str(self.folder / run / "trace.zarr"), mode="r")[name][:]

    def starts(self, *values):
        for number, value in enumerate(values):
            (self.folder / f"{number}.json").write_text(json.dumps({"x": value}))
        return [f"--init={number}.json" for number in range(len(values))]


class ModesTest(Methods):
    def test_modes_with_and_without_the_jacobian(self):
        written = "parameters { real u; } transformed parameters { real x = %s } model { x ~ gamma(30, 20); }"
        for program, plain, with_jacobian in [
            (GAMMA, 29 / 20, 30 / 20),
            (written % "exp(u); jacobian += u;", 29 / 20, 30 / 20),
            (written % "lower_bound_jacobian(u, 0);", 29 / 20, 30 / 20),
            (
                "parameters { simplex[3] x; } model { x ~ dirichlet([2, 3, 5]'); }",
                [1 / 7, 2 / 7, 4 / 7],
                [0.2, 0.3, 0.5],
            ),
            ("parameters { real<lower=0> x; } model { x ~ exponential(2); }", 0, 0.5),
            ("parameters { real x; } model { x ~ double_exponential(1, 0.5); 0 ~ normal(x, 2); }", 1, 1),
            (
                "parameters { matrix[2, 3] x; } model { to_vector(x) ~ normal([1, 2, 3, 4, 5, 6]', 1); }",
                *2 * [[[1, 3, 5], [2, 4, 6]]],
            ),
        ]:
            for options, expected in ([], plain), (["--jacobian"], with_jacobian):
                with self.subTest(program, options=options):
                    found = self.optimize(program, *options)
                    np.testing.assert_allclose(found["values"]["x"], expected, atol=1e-6)
                    self.assertEqual((found["converged"], found["modes"]), (True, 1))
        self.assertAlmostEqual(self.optimize(GAMMA)["lp"], 29 * math.log(1.45) - 29)

    def test_a_badly_scaled_regression_gives_least_squares(self):
        random = np.random.default_rng(1)
        x = np.column_stack([np.ones(50), 2000 + random.normal(size=50), 1e6 * random.normal(size=50)])
        y = x @ [3, 0.5, 2e-6] + random.normal(size=50)
        program = """data { matrix[50, 3] x; vector[50] y; } parameters { vector[3] b; real<lower=0> s; }
            model { y ~ normal(x * b, s); }"""
        found = self.optimize(program, x=x.tolist(), y=y.tolist())["values"]
        b, squares, *_ = np.linalg.lstsq(x, y, rcond=None)
        np.testing.assert_allclose([*found["b"], found["s"]], [*b, np.sqrt(squares[0] / 50)], rtol=1e-6)

    def test_the_highest_mode_is_chosen_and_the_other_is_told(self):
        found = self.optimize(TWO_MODES, *self.starts(-5, -7, 5, -6), "-o", "run")
        self.assertAlmostEqual(found["values"]["x"], 6)
        self.assertEqual(found["modes"], 2)
        self.assertEqual([one["check"] for one in self.answer("summary", "run")["findings"]], ["modes", "mode"])

    def test_no_mode_is_no_success(self):
        for size in 8, 300:
            program = f"""parameters {{ real<lower=0> tau; vector[{size}] x; }}
                model {{ tau ~ std_normal(); x ~ normal(0, tau); }}"""
            self.assertIn("converged", self.fail_with("optimize", *self.inputs(program, {}), cwd=self.folder))
            self.assertIn("no start", self.fail_with(*self.sampling(program, "--method=laplace"), cwd=self.folder))
        flat = "parameters { real a; real b; } model { 1 ~ normal(a + b, 1); }"
        self.assertIn("flat", self.optimize(flat)["warnings"][0])
        self.assertIn("flat", self.fail_with(*self.sampling(flat, "--method=laplace"), cwd=self.folder))
        self.assertFalse((self.folder / "run").exists())

    def test_a_stall_among_many_collapsed_effects_is_no_mode(self):
        program = """parameters { real<lower=0> v; vector[8000] a; vector[20] b; }
            model { v ~ inv_gamma(0.25, 1e-12); a ~ normal(0, sqrt(v)); b ~ normal(5, 1); }"""
        self.assertIn("No start converged", self.fail_with("optimize", *self.inputs(program, {}), cwd=self.folder))

    def test_separated_outcomes_have_no_maximum(self):
        program = """data { int N; int K; vector[N] x; array[N] int y; } parameters { real a; real b; vector[K] c; }
            model { c ~ normal(1, 1); y ~ bernoulli_logit(a + b * x); }"""
        for x, y, others in (
            ([0, 0, 0, 0, 1, 1], [0, 1, 0, 1, 1, 1], 0),
            ([0, 0, 0, 0, 1, 1], [0, 1, 0, 1, 0, 0], 300),
            ([1, 2, 3, 4, 5, 6], [0, 0, 0, 1, 1, 1], 2),
        ):
            with self.subTest(x=x, y=y):
                data = {"N": 6, "K": others, "x": x, "y": y}
                self.assertIn("no maximum", self.fail_with("optimize", *self.inputs(program, data), cwd=self.folder))
                laplace = self.sampling(program, "--method=laplace", **data)
                self.assertIn("no Laplace", self.fail_with(*laplace, cwd=self.folder))
        found = self.optimize(program, N=6, K=2, x=[0, 0, 1, 1, 1, 1], y=[0, 1, 0, 1, 1, 1])
        np.testing.assert_allclose([found["values"][name] for name in "ab"], [0, math.log(3)], atol=1e-6)

    def test_a_maximum_that_is_reached_is_not_denied(self):
        for program in (
            "parameters { real b; } model { 1 ~ bernoulli_logit(b); b ~ normal(0, 1e5); }",
            "parameters { real b; } model { target += -fmax(0, 3 - b)^2; }",
            "parameters { vector[2] w; } model { [0.6, 0.8] ~ normal(w / norm2(w), 0.1); }",
            "parameters { real<lower=-1, upper=1> r; } model { target += r; }",
        ):
            with self.subTest(program):
                self.assertTrue(self.optimize(program)["converged"])


class ApproximationsTest(Methods):
    def test_a_normal_posterior_is_matched(self):
        size = 30
        scales = np.geomspace(0.1, 10, size)
        covariance = np.outer(scales, scales) * (0.3 + 0.7 * np.eye(size))
        program = f"""data {{ matrix[{size}, {size}] S; }} parameters {{ vector[{size}] x; }}
            model {{ target += multi_normal_lpdf(x | rep_vector(1, {size}), S); }}"""
        summary = self.sample(program, "--method=laplace", S=covariance.tolist())
        self.assertEqual((summary["severity"], summary["approximation"]["pareto_k"]), ("note", None))
        self.assertIn("Laplace approximation", summary["verdict"])
        np.testing.assert_allclose(self.stored("sample_stats/lp"), self.stored("sample_stats/lp_approx"), atol=1e-6)
        self.sample(program, "--method=pathfinder", "--draws=5000", output="paths", S=covariance.tolist())
        # Both densities are normalised, so this is the approximation's total mass. Smoothed weights bias it by a
        # twentieth where the fit is poor, so the scales are close here.
        close = np.geomspace(0.8, 1.25, size) / scales
        self.sample(program, "--method=pathfinder", output="close", S=(covariance * np.outer(close, close)).tolist())
        ratios = np.exp(self.stored("sample_stats/lp_approx", "close") - self.stored("sample_stats/lp", "close"))
        self.assertAlmostEqual(ratios.mean(), 1, delta=0.04)
        for run in "run", "paths":
            white = (self.stored("posterior/x", run).reshape(-1, size) - 1) @ np.linalg.inv(
                np.linalg.cholesky(covariance)
            ).T
            effective = len(white) * self.answer("summary", run)["approximation"]["efficiency"]
            np.testing.assert_allclose(white.T @ white / len(white), np.eye(size), atol=5 / math.sqrt(effective))

    def test_laplace_is_the_normal_at_the_mode_and_pathfinder_is_weighted(self):
        self.sample(GAMMA, "--method=laplace", "--draws=10000")
        logs = np.log(self.stored("posterior/x"))
        np.testing.assert_allclose([logs.mean(), logs.std()], [math.log(1.5), 30**-0.5], atol=0.003)
        (row,) = self.sample(GAMMA, "--method=pathfinder", "--draws=10000")["rows"]
        np.testing.assert_allclose([row["mean"], row["sd"]], [1.5, 30**0.5 / 20], atol=0.005)

    def test_a_mode_has_its_mass_however_many_paths_find_it(self):
        summary = self.sample(TWO_MODES, "--method=pathfinder", *self.starts(-5, -7, 5, -6.5))
        self.assertAlmostEqual((self.stored("posterior/x") < 0).mean(), 0.3, delta=0.01)
        # One normal of four carries 0.7 of the mass, and its copies must not pass for new draws.
        self.assertAlmostEqual(summary["approximation"]["efficiency"], 1 / (0.3**2 / 0.75 + 0.7**2 / 0.25), delta=0.02)
        self.assertLess(summary["rows"][0]["ess_bulk"], 2500)

    def test_no_draw_is_one_that_the_program_rejects(self):
        for method in "laplace", "pathfinder":
            self.sample(
                'parameters { real x; } model { x ~ normal(1, 1); if (x < 0) reject("x"); }', "--method", method
            )
            draws = self.stored("posterior/x")
            self.assertGreater(draws.min(), 0)
            self.assertAlmostEqual(draws.mean(), 1.2876, delta=0.04)

    def test_a_poor_one_fails_and_answers_no_questions(self):
        for method, cause in ("laplace", "Pareto k"), ("optimize", "only its mode"):
            summary = self.sample(CAUCHY, "--method", method)
            self.assertEqual(summary["severity"], "failure" if method == "laplace" else "note")
            for command in "loo", "sensitivity":
                self.assertIn(cause, self.fail_with(command, "run", cwd=self.folder))
            self.assertIn("one piece", self.fail_with("resume", "run", "--draws=2000", cwd=self.folder))

    def test_nearly_equal_weights_fail_only_for_a_real_tail(self):
        # A thousandth of the density at the mode belongs to a part that holds a tenth of the mass.
        hidden = "parameters { real x; } model { target += log_mix(0.9, std_normal_lpdf(x), normal_lpdf(x | 0, 100)); }"
        # Here the ratio of the densities is at most 1.1, and has no tail at all.
        close = "parameters { real x; } model { x ~ std_normal(); target += 0.1 * inv_logit(8 * (x - 3)); }"
        for program, severity in (hidden, "failure"), (close, "warning"):
            summary = self.sample(program, "--method=laplace")
            self.assertGreater(summary["approximation"]["pareto_k"], 0.7)
            self.assertGreater(summary["approximation"]["efficiency"], 0.95)
            self.assertEqual(summary["severity"], severity)

    def test_loo_is_the_posteriors(self):
        def left_out(y):
            shape, rate = 2 + sum(COUNTS) - y, len(COUNTS)
            ways = math.lgamma(shape + y) - math.lgamma(shape) - math.lgamma(y + 1)
            return ways + shape * math.log(rate / (rate + 1)) - y * math.log(rate + 1)

        for method in "laplace", "pathfinder":
            self.sample(POISSON, "--method", method, "--draws=20000", y=COUNTS)
            self.assertAlmostEqual(
                self.answer("loo", "run")["models"][0]["elpd"], sum(map(left_out, COUNTS)), delta=0.03
            )
            self.assertIn("NUTS", self.fail_with("loo", "run", "--folds=2", cwd=self.folder))

    def test_exports_and_predictions_say_what_they_are(self):
        mark = self.sample(POISSON, "--method=pathfinder", "--draws=50", y=COUNTS)["approximation"]
        self.answer("convert", "run", "a.nc")
        self.answer("convert", "run", "csv", "--to=stan-csv")
        self.answer("predict", "run", "--output=predicted.zarr")
        for trace in "a.nc", "csv", "predicted.zarr":
            self.assertEqual(self.answer("summary", trace)["approximation"], mark)

    def test_the_seed_decides_the_draws(self):
        for method in "laplace", "pathfinder":
            self.sample(CAUCHY, "--method", method, "--threads=1", output="one")
            self.sample(CAUCHY, "--method", method, "--threads=3")
            record = self.folder / "run/run.json"
            record.write_text(record.read_text().replace('"finished"', '"running"'))
            (self.folder / "run/checkpoint/chain-2.bin").unlink()
            self.answer("resume", "run")
            np.testing.assert_array_equal(self.stored("posterior/x"), self.stored("posterior/x", "one"))

    def test_a_sweep_compares_methods(self):
        self.inputs(GAMMA, {})
        space = {"sampler": {"method": {"grid_search": ["nuts", "pathfinder", "optimize"]}, "target_ess": 3000}}
        (self.folder / "spec.json").write_text(json.dumps({"run": {"model": "model.stan"}, "space": space}))
        nuts, paths, mode = (one["metrics"] for one in self.answer("sweep", "run", "spec.json", "--output=s")["trials"])
        self.assertTrue(nuts["target_met"] and nuts["min_ess"] >= 3000)
        self.assertEqual((paths["verdict"], paths["min_ess"], paths["pareto_k"] < 0.7), ("note", None, True))
        np.testing.assert_allclose([nuts["x/mean"], paths["x/mean"], mode["x/mean"]], [1.5, 1.5, 1.45], atol=0.02)


class GoalsTest(Methods):
    def test_a_run_goes_on_to_its_target_with_the_draws_of_a_plain_one(self):
        (row,) = self.sample(GAMMA, "--draws=100", "--target-ess=2500")["rows"]
        self.assertTrue(2500 <= min(row["ess_bulk"], row["ess_tail"]) < 5000)
        draws = self.stored("posterior/x")
        self.sample(GAMMA, f"--draws={draws.shape[1]}", output="plain")
        self.sample(GAMMA, "--draws=100", output="later")
        self.assertTrue(self.answer("resume", "later", "--target-ess=2500")["target_met"])
        for run in "plain", "later":
            np.testing.assert_array_equal(self.stored("posterior/x", run), draws)

    def test_a_target_is_for_its_variables_and_has_a_limit(self):
        program = GAMMA + "generated quantities { real big = 1000 * x; }"
        options = "--target-mcse=0.004", "--max-draws=8000"
        self.assertLessEqual(self.sample(program, *options, "--target-var=x")["rows"][0]["mcse_mean"], 0.004)
        self.assertLess(self.stored("posterior/x").shape[1], 8000)
        ended = self.answer(*self.sampling(program, *options))
        self.assertEqual((ended["status"], ended["draws"], ended["target_met"]), ("finished", 8000, False))
        self.assertIn("for big", ended["warnings"][-1])
        self.assertIn("before its target", self.answer("summary", "run")["warnings"][-1])
        self.assertIn("`y`", self.fail_with(*self.sampling(program, *options, "--target-var=y"), cwd=self.folder))
        self.fail_with(*self.sampling(program, "--max-draws=9"), status=2, cwd=self.folder)


class AdviceTest(Methods):
    def test_divergences_are_placed_and_a_failed_step_is_not_advised(self):
        for acceptance, step in (0.6, "Raise the target"), (0.95, "has not removed them"):
            summary = self.sample(FUNNEL, f"--target-accept={acceptance}", "--draws=3000", "--adaptation=stan")
            (finding,) = (one for one in summary["findings"] if one["check"] == "divergences")
            self.assertTrue(finding["problem"].endswith("They gather where tau (line 2) is low."), finding)
            self.assertEqual([label.partition("[")[0] for label in finding["worst"][:3]], ["tau", "x", "x"])
            self.assertIn(step, finding["step"])


if __name__ == "__main__":
    unittest.main()
