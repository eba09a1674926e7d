"""Each answer about a formula's fit equals its closed form at the run's own draws."""

import json
import unittest

import numpy as np
import pandas as pd
import xarray as xr
from workbench import Workbench

RANDOM = np.random.default_rng(1)
ROWS = np.arange(96)
X = RANDOM.uniform(1, 9, 96)
ARM = ROWS // 8 % 3
GROUP = ROWS // 8
ETA = 0.2 * (X - 5) + 0.4 * ARM + RANDOM.normal(0, 0.5, 12)[GROUP]
TABLE = pd.DataFrame(
    {
        "dose mg": X,
        "x": X,
        "t": ROWS,
        "arm": np.array(list("abc"))[ARM],
        "g": [f"g{group:02}" for group in GROUP],
        "y": 10 + 3 * ETA + RANDOM.normal(size=96),
        "count": RANDOM.poisson(np.exp(ETA) * (2 + ROWS % 4)),
        "n": 2 + ROWS % 4,
        "hits": RANDOM.binomial(2 + ROWS % 4, 1 / (1 + np.exp(-ETA))),
        "cured": np.where(RANDOM.logistic(ETA) > 0, "yes", "no"),
        "grade": 1 + np.digitize(RANDOM.logistic(ETA), [-0.5, 1]),
        "late": (ROWS % 5 == 0).astype(int),
    }
)


def inv_logit(eta):
    return 1 / (1 + np.exp(-eta))


class EffectsTest(Workbench):
    def cli(self, *arguments):
        return self.succeed(*arguments, cwd=self.folder)

    def fit(self, formula, family="gaussian"):
        """The draws of each variable, with the chains joined."""
        TABLE.to_csv(self.folder / "d.csv", index=False)
        self.cli("formula", formula, "--family", family, "--data", "d.csv", "-o", "m.stan", "--overwrite")
        return self.sample()

    def sample(self):
        sampler = ["--seed", "1", "--chains", "2", "--warmup", "200", "--draws", "200", "--overwrite"]
        self.cli("sample", "m.stan", "--data", "m.bindings.json", "-o", "run", *sampler)
        self.cli("convert", "run", "run.nc", "--overwrite")
        return self.read("run.nc")

    def read(self, name):
        draws = xr.load_dataset(self.folder / name, group="posterior", engine="h5netcdf")
        joined = {name: draws[name].values.reshape(400, *draws[name].shape[2:]) for name in draws}
        return {name: values[:, None] if values.ndim == 1 else values for name, values in joined.items()}

    def ask(self, command, *options):
        return json.loads(self.cli(command, "run", "--json", *options))["rows"]

    def assert_quantities(self, rows, expected, tolerance=1e-9):
        self.assertEqual([row["label"] for row in rows], list(expected))
        for row, draws in zip(rows, expected.values(), strict=True):
            figures = [draws.mean(), draws.std(ddof=1), np.quantile(draws, 0.05)]
            np.testing.assert_allclose([row["mean"], row["sd"], row["lower"]], figures, rtol=tolerance, err_msg=row)
            self.assertIn(row["p_positive"], [None, np.mean(draws > 0)])

    def assert_curve(self, rows, draws):
        found = [[row[key] for row in rows] for key in ["lower", "q50", "upper"]]
        np.testing.assert_allclose(found, np.quantile(draws, [0.05, 0.5, 0.95], axis=0), rtol=1e-9)

    def test_a_linear_model_with_an_interaction_and_groups(self):
        p = self.fit("y ~ `dose mg` * arm + (`dose mg` | g)")

        def mean(x, arm, group=None):
            x, arm = np.broadcast_arrays(x, arm)
            fixed = p["Intercept"] + p["b"] @ np.array([x, arm == 1, arm == 2, x * (arm == 1), x * (arm == 2)])
            return fixed if group is None else fixed + p["r_g"][:, group, 0] + p["r_g"][:, group, 1] * x

        grid = np.linspace(X.min(), X.max(), 11)
        levels = np.arange(3)
        self.assert_curve(
            self.ask("effects"), np.hstack([mean(grid, 0), mean(X.mean(), levels), *(mean(grid, a) for a in levels)])
        )
        self.assert_curve(self.ask("effects", "--x", "arm", "--at", "dose mg=2"), mean(2, levels))
        spread = X.mean() + X.std(ddof=1) * np.array([-1, 0, 1])
        self.assert_curve(
            self.ask("effects", "--x", "arm", "--by", "dose mg"), np.hstack([mean(x, levels) for x in spread])
        )
        own = [mean([X[g == GROUP].min(), X[g == GROUP].max()], g % 3, [g, g]) for g in range(12)]
        self.assert_curve(self.ask("effects", "--x", "dose mg", "--by", "g", "--points", "2"), np.hstack(own))
        own = [mean([X[g == GROUP].mean()], g % 3, [g]) for g in range(12)]
        self.assert_curve(self.ask("effects", "--x", "g"), np.hstack(own))

        a, b, c = (mean(X, arm, GROUP).mean(axis=1) for arm in levels)
        differences = {"b - a": b - a, "c - a": c - a, "c - b": c - b}
        self.assert_quantities(self.ask("contrasts"), {"arm = a": a, "arm = b": b, "arm = c": c, **differences})
        slope = (mean(X + 1, ARM, GROUP) - mean(X, ARM, GROUP)).mean(axis=1)
        expected = {"dose mg": slope, "arm: b - a": b - a, "arm: c - a": c - a}
        self.assert_quantities(self.ask("marginal-effects"), expected, 1e-6)

        def r2(means):
            return means.var(axis=1) / (means.var(axis=1) + (TABLE["y"].to_numpy() - means).var(axis=1))

        expected = {"R2": r2(mean(X, ARM, GROUP)), "R2 without the groups' effects": r2(mean(X, ARM))}
        self.assert_quantities(self.ask("r2"), expected)

        (self.folder / "new.csv").write_text("g,arm,dose mg\ng03,b,20\nother,c,0\n")
        self.cli("predict", "run", "--data", "new.csv", "-o", "p.nc")
        seen, unseen = self.read("p.nc")["y_mean"].T
        np.testing.assert_allclose(seen, mean([20], 1, [3])[:, 0], rtol=1e-9)
        standardised = (unseen - mean([0], 2)[:, 0]) / p["sd_g"][:, 0]
        np.testing.assert_allclose([standardised.mean(), standardised.std()], [0, 1], atol=0.2)

    def test_slopes_are_on_the_scale_of_the_outcome(self):
        def logistic(eta):
            return inv_logit(eta) * inv_logit(-eta)

        trials = TABLE["n"].to_numpy()
        for formula, family, inverse, derivative in [
            ("cured ~ x", "bernoulli", inv_logit, logistic),
            ("hits | trials(n) ~ x", "binomial", inv_logit, logistic),
            ("cbind(hits, n - hits) ~ x", "binomial", inv_logit, logistic),
            ("count ~ x + offset(log(n))", "poisson", lambda e: np.exp(e) * 3.5, lambda e: np.exp(e) * trials),
            ("count | weights(n) ~ x", "poisson", np.exp, lambda eta: np.exp(eta) * trials / 3.5),
            ("y | cens(late) ~ x", "weibull", np.exp, np.exp),
            ("y | cens(2 * late, y + 1) ~ x", "gamma", np.exp, np.exp),
            ("log(y) ~ x", "gaussian", np.positive, np.ones_like),
            ("y ~ x + ar(t)", "gaussian", np.positive, np.ones_like),
        ]:
            with self.subTest(formula):
                p = self.fit(formula, family)
                slope = (derivative(p["Intercept"] + p["b"] * X) * p["b"]).mean(axis=1)
                self.assert_quantities(self.ask("marginal-effects"), {"x": slope}, 1e-5)
                ends = inverse(p["Intercept"] + p["b"] * [X.min(), X.max()])
                self.assert_curve(self.ask("effects", "--points", "2"), ends)
                needs = "hits" in formula or "offset" in formula
                more = ",hits" if "cbind" in formula else ",other"
                (self.folder / "new.csv").write_text("x,t" + (f",n{more}\n3,1,1,0\n" if needs else "\n3,1\n"))
                self.cli("predict", "run", "--data", "new.csv", "-o", "p.nc", "--overwrite")
                (mean,) = (draws for name, draws in self.read("p.nc").items() if name.endswith("_mean"))
                scale = 3.5 if "offset" in formula else 1
                np.testing.assert_allclose(mean * scale, inverse(p["Intercept"] + p["b"] * 3), rtol=1e-9)

    def test_ratios_for_a_log_link(self):
        p = self.fit("count ~ x + cured", "poisson")
        rows = {row["label"]: row for row in self.ask("contrasts")}
        self.assert_quantities([rows["yes / no"]], {"yes / no": np.exp(p["b"][:, 1])})

    def test_a_hurdle_whose_stand_in_is_zero(self):
        p = self.fit("I(count * (t > 0)) ~ x", "hurdle_poisson")
        rate = np.exp(p["Intercept"] + p["b"] * [X.min(), X.max()])
        expected = (1 - p["hu"]) * rate / -np.expm1(-rate)
        self.assert_curve(self.ask("effects", "--points", "2"), expected)
        (self.folder / "new.csv").write_text(f"x\n{X.min()}\n{X.max()}\n")
        self.cli("predict", "run", "--data", "new.csv", "-o", "p.nc")
        (mean,) = (draws for name, draws in self.read("p.nc").items() if name.endswith("_mean"))
        np.testing.assert_allclose(mean, expected, rtol=1e-9)

    def test_categories_have_probabilities(self):
        p = self.fit("grade ~ x", "cumulative")
        below = [inv_logit(p["Intercept"][:, [k]] - p["b"] * [X.min(), X.max()]) for k in range(2)]
        self.assert_curve(
            self.ask("effects", "--points", "2"), np.hstack([below[0], below[1] - below[0], 1 - below[1]])
        )
        self.assertAlmostEqual(sum(row["mean"] for row in self.ask("marginal-effects")), 0)
        self.assertIn("no variance to explain", self.fail_with("r2", "run", cwd=self.folder))

    def test_a_grid_keeps_what_was_learnt_from_the_rows(self):
        for term, column in [("scale(x)", (X - X.mean()) / X.std(ddof=1)), ("sqrt(x)", np.sqrt(X))]:
            p = self.fit(f"y ~ {term}")
            self.assert_curve(
                self.ask("effects", "--points", "2"), p["Intercept"] + p["b"] * [column.min(), column.max()]
            )

    def test_an_edited_program_and_one_by_hand(self):
        self.fit("y ~ x")
        program = (self.folder / "m.stan").read_text()
        header = program[: program.index("data {")]
        body = """data { int N; vector[N] y; vector[N] x; } parameters { real a; real b; real<lower=0> s; }
            model { y ~ normal(a + b * (x - mean(x)), s); }"""
        (self.folder / "m.stan").write_text(header + body)
        p = self.sample()
        self.assert_curve(self.ask("effects", "--points", "2"), p["a"] + p["b"] * ([X.min(), X.max()] - X.mean()))
        (self.folder / "m.stan").write_text(body)
        self.sample()
        self.assertEqual(self.ask("r2")[0]["label"], "R2")
        self.assertIn("written from a formula", self.fail_with("effects", "run", cwd=self.folder))

    def test_refusals(self):
        self.fit("y | cens(late) ~ I(x > 5) + arm + (1 | g)")
        self.assertIn("x enters in steps", self.cli("marginal-effects", "run"))
        for arguments, cause in [
            (["effects", "--x", "age"], "age is no predictor or group of this model, which has"),
            (["effects", "--at", "arm=d"], "needs one of a, b, c"),
            (["effects", "--x", "g", "--by", "x"], "show x by it"),
            (["contrasts", "--x", "x"], "x is a number"),
            (["r2"], "censored"),
        ]:
            self.assertIn(cause, self.fail_with(arguments[0], "run", *arguments[1:], cwd=self.folder))


if __name__ == "__main__":
    unittest.main()
