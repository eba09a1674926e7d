#!/usr/bin/env python3
"""Runs of the prior against closed forms, and power-scaling against ArviZ's recorded values."""

import json
import unittest
from statistics import NormalDist

import numpy as np
import xarray
from workbench import Workbench

SCHOOLS = {"J": 8, "y": [28, 8, -3, 7, -1, 1, 18, 12], "s": [15, 10, 16, 11, 9, 11, 10, 18]}
DATA = "data { int J; vector[J] y; vector[J] s; }\n"
LINE = (
    DATA
    + """parameters { real mu; real<lower=0> tau; real<lower=2, upper=5> flat; vector[J] z; }
model {
  mu ~ normal(3, 2);
  tau ~ gamma(4, 2);
  z ~ normal(mu, 1);
  y ~ normal(z * flat, tau * s);
}
generated quantities { real y_first = normal_rng(mu, 1); vector[J] log_lik = z; }"""
)


def beside_a_mean(parameters, priors):
    return f"""{DATA}parameters {{ real mu; {parameters} }}
        model {{ mu ~ std_normal();
          {priors}
          y ~ normal(mu, s); }}"""


class Runs(Workbench):
    def setUp(self):
        super().setUp()
        (self.folder / "data.json").write_text(json.dumps(SCHOOLS))

    def answer(self, *arguments):
        return json.loads(self.succeed(*arguments, "--json", cwd=self.folder))

    def sampling(self, program, *options, output="run"):
        (self.folder / "model.stan").write_text(program)
        return "sample", "model.stan", "--data", "data.json", "--seed", "1", "-o", output, "--overwrite", *options

    def rows(self, *arguments):
        return {row["label"]: row for row in self.answer(*arguments)["rows"]}


class PriorRunsTest(Runs):
    def test_draws_follow_the_prior(self):
        self.assertTrue(self.answer(*self.sampling(LINE, "--prior-only"))["prior_only"])
        rows = self.rows("summary", "run")
        moments = {"mu": (3, 2), "tau": (2, 1), "flat": (3.5, 0.75**0.5), "z[1]": (3, 5**0.5), "y_first": (3, 5**0.5)}
        for name, (mean, sd) in moments.items():
            self.assertAlmostEqual(rows[name]["mean"], mean, delta=4 * rows[name]["mcse_mean"])
            self.assertAlmostEqual(rows[name]["sd"], sd, delta=4 * rows[name]["mcse_sd"])

    def test_data_that_is_not_observed_stays_in_the_prior(self):
        program = DATA + "parameters { real mu; } model {\n mu ~ normal(0, 10);\n s ~ normal(mu, 10);\n"
        program += "y ~ normal(mu, 1); }"
        self.answer(*self.sampling(program, "--prior-only", "--observed", "y", "--draws", "10"))
        self.answer("resume", "run", "--draws", "1000")
        mu = self.rows("summary", "run")["mu"]
        self.assertAlmostEqual(mu["mean"], sum(SCHOOLS["s"]) / 9, delta=4 * mu["mcse_mean"])
        self.assertAlmostEqual(mu["sd"], 10 / 3, delta=4 * mu["mcse_sd"])
        self.assertIn("cannot be observed", self.fail_with(*self.sampling(program, "--observed", "q"), cwd=self.folder))

    def test_an_improper_prior_is_refused_by_name(self):
        for parameters, priors, name in [
            ("real a;", "", "a"),
            ("real<lower=0> a;", "target += -log(a);", "a"),
            ("real<lower=0, upper=1> a;", "target += -log(a);", "a"),
            ("real<lower=0> a;", "target += -2 * log(a);", "a"),
            ("real<lower=0, upper=positive_infinity()> a;", "", "a"),
            ("vector[5] a;", "a[2:5] ~ normal(a[1:4], 1);", "a"),
            ("vector[5] a;", "a[2:5] - a[1:4] ~ normal(0, 1);", "a"),
            ("vector[900] a;", "target += -0.5 * dot_self(a[2:900] - a[1:899]);", "a"),
            ("real a; real b;", "a + 3 * b ~ student_t(3, 0, 1);", "[ab]"),
            ("real a; real b;", "a ~ normal(b, 1); b ~ normal(a, 1);", "[ab]"),
        ]:
            with self.subTest(priors=priors, parameters=parameters):
                program = beside_a_mean(parameters, priors)
                message = self.fail_with(*self.sampling(program, "--prior-only", "--max-depth", "1"), cwd=self.folder)
                self.assertRegex(message, rf"error: .*\b{name}(\[1\])? (has no prior|goes).*improper")
                self.assertFalse((self.folder / "run").exists())

    def test_wide_and_odd_priors_are_proper(self):
        for parameters, priors in [
            ("real a;", "a ~ normal(1e6, 1e12);"),
            ("real a;", "a ~ uniform(-1e9, 1e9);"),
            ("real<lower=0> a;", "a ~ gamma(0.001, 0.001);"),
            ("real<lower=0> a;", "target += -a;"),
            ("real a; real b;", "a - b ~ std_normal(); b ~ normal(0, 1e6);"),
            ("real<lower=0> s0; vector<multiplier=s0>[3] a;", "s0 ~ exponential(1); a ~ normal(0, s0);"),
            ("real s0; vector<lower=s0>[3] a;", "s0 ~ std_normal(); a ~ normal(s0, 1);"),
            ("simplex[3] a; unit_vector[3] b; corr_matrix[3] c;", ""),
        ]:
            with self.subTest(priors=priors):
                program = beside_a_mean(parameters, priors)
                self.answer(*self.sampling(program, "--prior-only", "--warmup", "5", "--draws", "5", "--chains", "1"))

    def test_an_improper_prior_that_gets_through_fails_the_verdict(self):
        program = (
            DATA
            + """parameters { real<lower=0> tau; vector[J] z; }
            model { target += -log(tau);\n z ~ normal(0, tau);\n y ~ normal(z, s); }"""
        )
        self.answer(*self.sampling(program, "--prior-only", "--max-depth", "6"))
        summary = self.answer("summary", "run")
        self.assertEqual(summary["severity"], "failure")
        self.assertIn("prior is proper", " ".join(finding["step"] for finding in summary["findings"]))

    def test_the_label_goes_with_the_draws(self):
        self.answer(*self.sampling(LINE, "--prior-only", "--draws", "50"))
        mean = self.rows("summary", "run")["tau"]["mean"]
        for name, options in {"a.nc": [], "a.zarr": [], "a.npz": [], "csv": ["--to", "stan-csv"]}.items():
            with self.subTest(name):
                self.answer("convert", "run", name, *options)
                summary = self.answer("summary", name)
                self.assertTrue(summary["prior_only"])
                self.assertRegex(summary["verdict"], "^Prior only")
                self.assertEqual(summary["rows"][1]["mean"], mean)
        self.assertIn("mu", xarray.open_zarr(self.folder / "a.zarr", group="prior", consolidated=False))
        self.assertFalse((self.folder / "a.zarr/posterior").exists())
        for command in "loo", "sensitivity":
            self.assertRegex(self.fail_with(command, "run", cwd=self.folder), "(from|of) the prior")

    def test_only_a_trace_that_needs_it_has_the_newer_format(self):
        for options, version in ([], 1), (["--prior-only"], 2):
            self.answer(*self.sampling(LINE, "--draws", "5", *options))
            record = json.loads((self.folder / "run/run.json").read_text())
            store = json.loads((self.folder / "run/trace.zarr/.zattrs").read_text())
            self.assertEqual((record["format_version"], store["credence_format"]), (4, version))
        record["settings"]["prior_only"] = False
        (self.folder / "run/run.json").write_text(json.dumps(record))
        self.assertIn("edited", self.fail_with("resume", "run", "--draws", "9", cwd=self.folder))


def recorded_draws():
    """Quantiles in a fixed scrambled order, so that they are the same under any NumPy."""
    order = np.arange(4000)
    uniform = [((order * order * 2 + order) * step % 4001 + 0.5) / 4001 for step in (1237, 2711, 577)]
    normal = np.vectorize(NormalDist().inv_cdf)
    a, b, c = normal(uniform[0]), -np.log(uniform[1]), np.floor(4 * uniform[2])
    prior, likelihood = -0.5 * (a - 2) ** 2 - 0.1 * b, -0.4 * (a + 1) ** 2 + 3 * np.log(b) - c
    return {"a": a, "b": b, "c": c, "lprior": prior, "log_lik": likelihood}


class SensitivityTest(Runs):
    def test_agrees_with_arviz(self):
        draws = recorded_draws()
        table = np.column_stack([np.arange(4000) // 1000, *draws.values()])
        np.savetxt(self.folder / "draws.csv", table, delimiter=",", header=",".join(["chain", *draws]), comments="")
        rows = self.rows("sensitivity", "draws.csv")
        # From psense of arviz-stats 1.3.2.
        recorded = {"a": [0.3519324, 0.1609453], "b": [0.1550108, 1.034218], "c": [0.0050406, 0.2835641]}
        self.assertEqual(list(rows), list(recorded))
        for name, figures in recorded.items():
            np.testing.assert_allclose([rows[name]["prior"], rows[name]["likelihood"]], figures, rtol=2e-3)

    def test_terms_give_what_written_ones_do(self):
        program = (
            DATA
            + """parameters { real near; real far; real idle; real firm; }
            model {
              near ~ normal(0, 100);
              far ~ normal(-10, 2);
              firm ~ normal(0, 1);
              idle ~ normal(0, 1);
              y[1:4] ~ normal(near, 4); y[5:8] ~ normal(far, 4);
            }"""
        )
        written = """generated quantities {
            real lprior = normal_lpdf([near, far, firm, idle] | [0, -10, 0, 0], [100, 2, 1, 1]);
            real log_lik = normal_lpdf(y[1:4] | near, 4) + normal_lpdf(y[5:8] | far, 4); }"""
        self.answer(*self.sampling(program + written, output="written"))
        self.answer(*self.sampling(program + written, "--exclude", "l*"))
        rows, others = self.rows("sensitivity", "run"), self.rows("sensitivity", "written")
        for name, row in rows.items():
            for key in "prior", "likelihood":
                self.assertAlmostEqual(row[key], others[name][key], places=8)
        readings = [rows[name]["reading"] for name in ("near", "far", "firm")]
        self.assertEqual(readings, ["likelihood", "conflict", "strong_prior"])
        self.assertEqual([np.argmax(rows[name]["by_statement"]) for name in ("far", "firm", "idle")], [1, 2, 3])
        alone = self.rows("sensitivity", "run", "--prior", "5")
        self.assertAlmostEqual(alone["far"]["prior"], rows["far"]["by_statement"][1])
        self.assertIn("line 2 has no prior", self.fail_with("sensitivity", "run", "--prior", "2", cwd=self.folder))

    def test_group_effects_are_not_scaled(self):
        for scale, prior, mean, is_held in [
            ("real<lower=0> tau;", "z ~ normal(mu, tau);", "z", True),
            ("real<lower=0> tau;", "z ~ std_normal();", "mu + tau * z", True),
            ("real<lower=0> tau;", "z ~ student_t(4, 0, 1);", "mu + z * sqrt(tau)", True),
            ("real tau;", "z ~ std_normal();", "mu + z * exp(tau)", True),
            ("real<lower=0> tau;", "z ~ std_normal();", "mu + tau + z", False),
            ("real<lower=0> tau;", "z ~ std_normal(); mu ~ normal(0, 9);", "mu + tau * exp(z)", False),
        ]:
            with self.subTest(prior=prior, mean=mean):
                program = f"""{DATA}parameters {{ real mu; {scale} vector[J] z; }} model {{
                    mu ~ normal(0, 5); tau ~ normal(0, 2);
                    {prior}
                    y ~ normal({mean}, s); }}"""
                self.answer(*self.sampling(program, "--warmup", "100", "--draws", "100"))
                result = self.answer("sensitivity", "run")
                lines = [[statement["line"] for statement in result[key]] for key in ("scaled", "held")]
                self.assertEqual(lines, [[3], [4]] if is_held else [[3, 4], []])


if __name__ == "__main__":
    unittest.main()
