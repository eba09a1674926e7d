#!/usr/bin/env python3
"""`formula` from a table to a run, and the analyses of that run."""

import json
import shutil
import unittest

import numpy as np
import xarray as xr
from workbench import ROOT, Workbench


class FormulaTest(Workbench):
    def setUp(self):
        super().setUp()
        shutil.copy(ROOT / "tests/data/formula/table.csv", self.folder)
        self.header, *self.rows = (line.split(",") for line in (self.folder / "table.csv").read_text().splitlines())

    def answer(self, *arguments):
        return json.loads(self.succeed(*arguments, "--json", cwd=self.folder))

    def column(self, name):
        return np.array([row[self.header.index(name)] for row in self.rows])

    def fit(self, *arguments, draws=100, options=()):
        self.answer("formula", *arguments, "--data", "table.csv", "-o", "m.stan", "--overwrite")
        sampler = ["--seed=1", "--chains=1", "--warmup=200", f"--draws={draws}", "--overwrite", *options]
        self.answer("sample", "m.stan", "--data", "m.bindings.json", "-o", "run", *sampler)

    def predict(self, *arguments):
        self.answer("predict", "run", *arguments, "-o", "p.nc", "--overwrite")
        return xr.load_dataset(self.folder / "p.nc", group="posterior", engine="h5netcdf")

    def save_rows(self, rows, without):
        kept = [i for i, name in enumerate(self.header) if name != without]
        (self.folder / "new.csv").write_text(
            "".join(",".join(row[i] for i in kept) + "\n" for row in [self.header, *rows])
        )

    def test_a_posterior_with_a_closed_form(self):
        priors = ["--prior=b=normal(0, 0.2)", "--prior=b[bu]=90% between 0.1775732 and 1.8224268"]
        self.fit("y | se(w) ~ x + b", *priors, "--prior=Intercept=normal(0, 1)", draws=4000)
        y, w, x = (self.column(name).astype(float) for name in "ywx")
        slopes = np.column_stack([x, self.column("b") == "u"])
        design = np.column_stack([slopes - slopes.mean(axis=0), np.ones_like(x)]) / w[:, None]
        precisions = np.array([25, 4, 1])
        covariance = np.linalg.inv(design.T @ design + np.diag(precisions))
        means = covariance @ (design.T @ (y / w) + precisions * [0, 1, 0])
        rows = {row["label"]: row for row in self.answer("summary", "run")["rows"]}
        for label, weights in (("b[x]", [1, 0, 0]), ("b[bu]", [0, 1, 0]), ("Intercept", [*-slopes.mean(axis=0), 1])):
            row = rows[label]
            self.assertAlmostEqual(row["mean"], means @ weights, delta=4 * row["mcse_mean"])
            self.assertAlmostEqual(row["sd"], np.sqrt(weights @ covariance @ weights), delta=4 * row["mcse_sd"])

    def test_new_rows_mean_what_the_tables_do(self):
        for outcome, family, *formulas in (
            ("y", "student", "y ~ poly(x, 2) * a + scale(w) + s(z) + mo(dose) + (x | g / b)", "sigma ~ factor(c)"),
            ("y", "gaussian", "y ~ x + ar(time, g) + (1 | g)"),
            ("amount", "lognormal", "amount | cens(censored, z + 9) ~ I(x - mean(x))"),
            ("count", "hurdle_negbinomial", "count ~ x + offset(log(size))", "hu ~ b"),
            ("count", "zero_inflated_poisson", "count ~ s(z, by = b, k = 4)"),
            ("count", "zero_inflated_binomial", "cbind(count, dose) ~ x"),
            ("c", "bernoulli", "factor(c) | weights(w) ~ x + flag"),
        ):
            with self.subTest(formulas):
                self.fit(*formulas, "--family", family)
                self.assertLess(self.answer("loo", "run")["models"][0]["elpd"], 0)
                self.assertTrue(self.answer("sensitivity", "run")["rows"])
                own = self.predict()[f"{outcome}_mean"].values
                self.save_rows([self.rows[i] for i in (40, 7, 8)], without=None if "cbind" in formulas[0] else outcome)
                new = self.predict("--data", "new.csv")
                np.testing.assert_allclose(new[f"{outcome}_mean"], own[:, :, [40, 7, 8]], rtol=1e-8, atol=1e-10)
                self.assertEqual(new[f"{outcome}_rep"].shape, (1, 100, 3))

    def test_new_rows_whose_counts_are_all_zero(self):
        self.fit("count ~ x", "--family=hurdle_poisson")
        zeros = np.flatnonzero(self.column("count") == "0")
        self.save_rows([self.rows[i] for i in zeros], without=None)
        own = self.predict()["count_mean"].values
        np.testing.assert_allclose(self.predict("--data", "new.csv")["count_mean"], own[:, :, zeros], rtol=1e-8)

    def test_new_groups(self):
        self.fit("y ~ x + (x | g / b) + ar(time, g)", draws=400)
        self.save_rows([[cell.replace("g3", "g9") for cell in self.rows[0]]], without="y")
        new = self.predict("--data", "new.csv")
        effects = [new[name].values[0, :, -1] for name in ("r_g", "r_g_b")]
        self.assertEqual((new["r_g"].shape[2], new["r_g_b"].shape[2]), (5, 9))
        self.assertTrue(all(np.all(effect.std(axis=0) > 0.01) for effect in effects))

    def test_a_series_is_drawn_with_its_correlation(self):
        self.fit("y ~ 1 + ar(time, g)", "--prior=ar=uniform(0.79, 0.8)", "--prior=sigma=uniform(1, 1.01)", draws=1000)
        drawn = self.predict()
        residuals = (drawn["y_rep"].values - drawn["y_mean"].values)[0]
        at = {(g, int(time)): i for i, (g, time) in enumerate(zip(self.column("g"), self.column("time"), strict=True))}
        covariance = np.cov(residuals[:, [at["g1", 1], at["g1", 2], at["g2", 1]]].T)
        np.testing.assert_allclose(covariance, [[1, 0.8, 0], [0.8, 1.64, 0], [0, 0, 1]], atol=0.25)

    def test_the_prior_is_what_is_listed(self):
        arguments = [
            "count ~ I(1000 * z) + (1 + I(1000 * x) | g)",
            "--family=negbinomial",
            "--prior=shape=90% between 2 and 9",
        ]
        self.fit(*arguments, draws=3000, options=["--prior-only"])
        listed = self.answer("formula", *arguments, "--data=table.csv", "-o", "m.stan", "--overwrite")["priors"]
        self.succeed("convert", "run", "run.nc", cwd=self.folder)
        draws = xr.load_dataset(self.folder / "run.nc", group="prior", engine="h5netcdf")
        names = ["b", "centred_Intercept", "sd_g", "cor_g", "shape"]
        columns = np.concatenate([draws[name].values.reshape(3000, -1) for name in names], axis=1).T
        for prior, values in zip(listed, columns, strict=True):
            shares = [np.mean(values < prior[key]) for key in ("q5", "q95")]
            np.testing.assert_allclose(shares, [0.05, 0.95], atol=0.03, err_msg=prior["name"])

    def test_refusals_write_nothing(self):
        def refused(*arguments, output="m.stan"):
            return self.fail_with("formula", *arguments, "--data=table.csv", "-o", output, cwd=self.folder)

        self.assertIn("1 | y ~ x + Doze\n    |         ^~~~", refused("y ~ x + Doze"))
        self.assertIn(
            "no prior is called b[z]; there are b[x], Intercept, sigma", refused("y ~ x", "--prior=b[z]=normal(0, 1)")
        )
        refused("y ~ x", "--overwrite", output="table.csv")
        (self.folder / "m.bindings.json").write_text("mine")
        self.assertIn("m.bindings.json exists already", refused("y ~ x"))
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["m.bindings.json", "table.csv"])
        self.assertTrue((self.folder / "table.csv").read_text().startswith("x,z"))


if __name__ == "__main__":
    unittest.main()
