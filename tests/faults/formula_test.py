#!/usr/bin/env python3
"""`formula` from a table to a run, and the analyses of that run."""

import json
import shutil
import unittest
import zipfile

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

    def fit(self, *arguments, draws=100, options=(), data="table.csv"):
        self.answer("formula", *arguments, "--data", data, "-o", "m.stan", "--overwrite")
        sampler = ["--seed=1", "--chains=1", "--warmup=200", f"--draws={draws}", "--overwrite", *options]
        self.answer("sample", "m.stan", "--data", "m.bindings.json", "-o", "run", *sampler)

    def predict(self, *arguments, group="posterior"):
        self.answer("predict", "run", *arguments, "-o", "p.nc", "--overwrite")
        return xr.load_dataset(self.folder / "p.nc", group=group, engine="h5netcdf")

    def draws(self):
        self.succeed("convert", "run", "run.nc", "--overwrite", cwd=self.folder)
        return xr.load_dataset(self.folder / "run.nc", group="posterior", engine="h5netcdf")

    def write(self, name, content):
        (self.folder / name).write_text(content if isinstance(content, str) else json.dumps(content))

    def coefficients(self, formula, data):
        return self.answer("formula", formula, "--data", data, "-o", "m.stan", "--overwrite")["coefficients"]

    def refusal(self, formula, data, *options):
        return self.fail_with("formula", formula, "--data", data, *options, "-o", "no.stan", cwd=self.folder)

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

    def test_new_rows_are_read_as_the_table_was(self):
        rows = "".join(f"{i % 5},5;{i}.000;2024-01-{i % 7 + 10}\n" for i in range(1, 21))
        self.write("t.csv", f"y;x;day\n{rows}1;-999;2024-01-10\n2;lost;2024-01-10\n")
        self.write("t.csv.columns.json", {"credence_columns": 1, "columns": [{"name": "x", "type": "number"}]})
        table = {"path": "t.csv", "missing": ["-999"], "decimal_mark": ","}
        self.write("t.json", {"credence_bindings": 2, "files": [table]})
        self.fit("y ~ x + day", "--drop-incomplete", data="t.json")
        draws = self.draws()
        mean = draws["Intercept"].values + draws["b"].values @ [1500, np.datetime64("2024-02-01").astype(int)]
        for rows in (
            "y,x,day\n,1.500,2024-02-01\n1,-999,2024-01-10\n1,lost,2024-01-10\n",
            "y,x,day\n0.25,1500.0,2024-02-01\n1,-999,2024-01-10\n",
        ):
            self.write("new.csv", rows)
            self.assertIn("-999", self.fail_with("predict", "run", "--data=new.csv", "-o", "no.nc", cwd=self.folder))
            new = self.predict("--data=new.csv", "--drop-incomplete")
            np.testing.assert_allclose(new["y_mean"], mean[..., None], rtol=1e-7)
            shutil.copy(ROOT / "tests/data/stored/recipe-2.json", self.folder / "run/recipe.json")

    def test_rows_without_an_outcome_are_not_dropped(self):
        self.fit("y | weights(w) ~ x")
        draws = self.draws()
        self.write("new.csv", "y,x,w\nNA,10,1\n5,NA,1\n5,12,\n")
        mean = draws["Intercept"].values[..., None] + draws["b"].values * [10, 12]
        np.testing.assert_allclose(self.predict("--data=new.csv", "--drop-incomplete")["y_mean"], mean, rtol=1e-8)

    def test_probabilities_of_categories(self):
        rows = "".join(f"{('lo', 'mid', 'top')[i * i % 7 % 3]},{i % 5},{i % 3 / 2 + 0.25}\n" for i in range(30))
        self.write("t.csv", "k,x,w\n" + rows)
        self.write("new.csv", "x,w\n-1,0.25\n3,4\n")
        x = np.array([-1, 3])

        def categorical(d):
            odds = [np.exp(d[f"Intercept_{k}"][..., None] + d[f"b_{k}"] * x) for k in ("mid", "top")]
            odds = np.stack([np.ones_like(odds[0]), *odds], axis=-1)
            return odds / odds.sum(axis=-1, keepdims=True)

        def cumulative(d):
            below = 1 / (1 + np.exp((d["b"] * x)[..., None] - d["Intercept"][..., None, :]))
            return np.diff(below, prepend=0, append=1)

        def check(expected, levels):
            found = self.predict("--data=new.csv")["k_prob"]
            draws = {name: variable.values for name, variable in self.draws().items()}
            np.testing.assert_allclose(found, expected(draws), atol=1e-9)
            self.assertEqual(list(found[found.dims[-1]].values), levels)

        for family, formula in ((categorical, "k ~ x"), (cumulative, "ordered(k) | weights(w) ~ x")):
            self.fit(formula, "--family", family.__name__, data="t.csv")
            check(family, ["lo", "mid", "top"])
        self.write(
            "own.stan",
            """data { int N; array[N] int k; vector[N] x; vector[N] w; }
            parameters { vector[1] b; ordered[3] Intercept; }
            model {
              b ~ normal(0, 1); Intercept ~ normal(0, 2);
              for (n in 1:N) target += w[n] * ordered_logistic_lpmf(k[n] | b[1] * x[n], Intercept);
            }""",
        )
        values = {"k": {"values": {"lo": 1, "mid": 2, "top": 3}}}
        self.write("own.json", {"credence_bindings": 2, "files": ["t.csv"], "variables": values})
        self.answer("sample", "own.stan", "--data=own.json", "-o", "run", "--overwrite", "--seed=1", "--draws=20")
        check(cumulative, ["lo", "mid", "top", "4"])

    def test_predictions_from_the_prior_are_marked(self):
        self.fit("y ~ x", options=["--prior-only"])
        self.assertIn("y_rep", self.predict(group="prior"))

    def test_what_columns_stand_for(self):
        self.write("t.csv", "y,pi\n1,2\n2,5\n4,3\n")
        for data, formula, code in (("t.csv", "y ~ I(2 * pi)", "pi[n]"), ("table.csv", "y ~ I(x * pi)", "pi()")):
            self.assertEqual(self.coefficients(formula, data), [formula[4:]])
            self.assertEqual("pi()" in (self.folder / "m.stan").read_text(), code == "pi()")
        numerals = ROOT / "tests/data/tables/numerals.rds"
        self.assertEqual(self.coefficients("y ~ ch", numerals), ["ch10", "ch2"])
        self.assertIn("have no order", self.refusal("y ~ mo(ch)", numerals))

    def test_a_truth_among_a_workbooks_numbers_is_refused(self):
        rows = ["".join(f"<c t='inlineStr'><is><t>{name}</t></is></c>" for name in "yx")]
        rows += [f"<c><v>{i % 4}</v></c><c t='{'b' if i == 1 else 'n'}'><v>{i}</v></c>" for i in range(9)]
        with zipfile.ZipFile(self.folder / "t.xlsx", "w") as book:
            book.writestr("xl/workbook.xml", "<workbook><sheet name='S' r:id='a'/></workbook>")
            book.writestr("xl/_rels/workbook.xml.rels", "<R><Relationship Id='a' Target='/s.xml'/></R>")
            cells = "</row><row>".join(rows)
            book.writestr("s.xml", f"<worksheet><sheetData><row>{cells}</row></sheetData></worksheet>")
        self.assertIn('holds "TRUE", but x needs a number', self.refusal("y ~ x", "t.xlsx"))

    def test_bindings_that_would_be_ignored_are_refused(self):
        first, second = sorted(set(self.column("b")))
        for said, remedy in (
            ({"variables": {"x": {"standardize": True}}}, "write scale(x)"),
            ({"variables": {"x": "z"}}, "name that column"),
            ({"labels": {"b": [second, first]}}, f'factor(b, levels = c("{second}", "{first}"))'),
        ):
            self.write("t.json", {"credence_bindings": 2, "files": ["table.csv"], **said})
            self.assertIn(remedy, self.refusal("y ~ x + b", "t.json"))
        expected = self.coefficients("y ~ x + b + (1 | g / b)", "table.csv")
        (self.folder / "m.bindings.json").rename(self.folder / "t.json")
        self.assertEqual(self.coefficients("y ~ x + b + (1 | g / b)", "t.json"), expected)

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
