"""The effects of a new group follow their prior at each of the run's draws, or the line is named."""

import json
import unittest

import numpy as np
import xarray as xr
from workbench import Workbench

NAMES = ["ash", "birch", "cedar", "elm", "fir", "oak"]
PROGRAM = """data {{ int N; int J; vector[N] x; array[N] int<lower=1, upper=J> g; vector[N] y; {data} }}
parameters {{ real m; real<lower=0> t; real<lower=0> s; {parameters} }}
model {{ m ~ normal(1, 1); t ~ lognormal(0, 0.5); s ~ exponential(1);
  {prior}
  y ~ normal({mean}, s); }}"""


class NewGroupsTest(Workbench):
    def sample(self, parameters, prior, mean, *options, data="", names=NAMES):
        (self.folder / "m.stan").write_text(PROGRAM.format(data=data, parameters=parameters, prior=prior, mean=mean))
        rows = [
            f"{np.sin(1.7 * i)},{names[i % 6]},{1 + np.cos(i % 6) + np.cos(2.9 * i) / 2},{i % 6},{'NS'[i % 2]}x\n"
            for i in range(48)
        ]
        (self.folder / "d.csv").write_text("x,g,y,u,region\n" + "".join(rows))
        sampler = ["--seed", "1", "--chains", "2", "--warmup", "150", "--draws", "600", "--overwrite"]
        self.succeed("sample", "m.stan", "--data", "d.csv", "-o", "run", *sampler, *options, cwd=self.folder)

    def predict(self, new, status=0):
        """The parameters, the predictions and the messages."""
        (self.folder / "new.txt").write_text(new)
        arguments = ["predict", "run", "--data", "new.txt", "-o", "p.nc", "--overwrite"]
        messages = self.finished(status, arguments, {"cwd": self.folder}).stderr
        if status != 0:
            return messages
        self.succeed("convert", "run", "run.nc", "--overwrite", cwd=self.folder)
        draws, predicted = (
            xr.load_dataset(self.folder / name, group="posterior", engine="h5netcdf") for name in ["run.nc", "p.nc"]
        )
        return {name: draws[name].values for name in draws}, predicted, messages

    def assert_standard(self, *columns):
        """That they are independent, with mean 0 and sd 1."""
        values = np.array([column.ravel() for column in columns])
        limit = 4 / np.sqrt(values.shape[1])
        np.testing.assert_allclose(values.mean(axis=1), 0, atol=limit)
        np.testing.assert_allclose(np.atleast_2d(np.cov(values)), np.eye(len(columns)), atol=1.5 * limit)

    def test_an_effect_is_drawn_once_for_each_new_group(self):
        def normal(a, p):
            return (a - p["m"]) / p["t"]

        def half_normal(a, p):
            return (a / p["t"] - np.sqrt(2 / np.pi)) / np.sqrt(1 - 2 / np.pi)

        for parameters, prior, mean, standardise in [
            ("vector[J] a;", "a ~ normal(m, t);", "a[g]", normal),
            ("array[J] real a;", "for (j in 1:J) target += normal_lpdf(a[j] | m, t);", "a[g]", normal),
            ("vector<offset=m, multiplier=t>[J] a;", "a ~ normal(m, t);", "a[g]", normal),
            ("vector[J] z;", "z ~ std_normal();", "m + t * z[g]", normal),
            ("vector[J] z;", "z ~ normal(0, 0.5);", "m + 2 * t * z[g]", normal),
            ("vector<lower=0>[J] a;", "a ~ lognormal(m, t);", "a[g]", lambda a, p: normal(np.log(a), p)),
            ("vector<lower=0>[J] a;", "a ~ normal(0, t);", "a[g]", half_normal),
            ("vector[J] a;", "a ~ normal(0, t) T[0, ];", "a[g]", half_normal),
        ]:
            with self.subTest(parameters=parameters, prior=prior):
                start = ["--init", "init.json"] if "T[" in prior else []
                (self.folder / "init.json").write_text(json.dumps({"a": [1] * 6}))
                self.sample(parameters, prior, mean, *start)
                p, predicted, messages = self.predict("g,x\nyew,0\nelm,0\nyew,1\npine,0\n")
                self.assertIn("not seen g = yew, pine; new effects are drawn from the prior on line 4", messages)
                yew, elm, again, pine = np.moveaxis(predicted["y_mean"].values, -1, 0)
                np.testing.assert_array_equal(yew, again)
                scale = p["t"] * (2 if "0.5" in prior else 1)
                np.testing.assert_allclose(elm, p["a"][..., 3] if "a" in p else p["m"] + scale * p["z"][..., 3])
                noise = (predicted["y_rep"].values[..., 0] - yew) / p["s"]
                self.assert_standard(standardise(yew, p), standardise(pine, p), noise)

    def test_correlated_effects(self):
        factor = "diag_pre_multiply([t, 2 * t], L)"
        for parameters, prior in [
            ("matrix[2, J] z;", f"to_vector(z) ~ std_normal(); matrix[J, 2] a = ({factor} * z)';"),
            ("array[J] vector[2] a;", f"a ~ multi_normal_cholesky([0, 0]', {factor});"),
        ]:
            with self.subTest(prior=prior):
                rest = "L ~ lkj_corr_cholesky(1); vector[N] mu; for (n in 1:N) mu[n] = a[g[n], 1] + a[g[n], 2] * x[n];"
                self.sample(parameters + " cholesky_factor_corr[2] L;", prior + rest, "mu")
                p, predicted, _ = self.predict("g,x\nyew,0\nyew,1\n")
                at_zero, at_one = np.moveaxis(predicted["y_mean"].values, -1, 0)
                first = at_zero / p["t"]
                second = ((at_one - at_zero) / (2 * p["t"]) - p["L"][..., 1, 0] * first) / p["L"][..., 1, 1]
                self.assert_standard(first, second)

    def test_nested_groups_with_values_of_their_own(self):
        data = "int R; vector[J] u; array[J] int<lower=1, upper=R> region;"
        prior = "r ~ normal(0, 2 * t); a ~ normal(r[region] + m * u, t);"
        self.sample("vector[J] a; vector[R] r;", prior, "a[g]", "--standardize", "u", data=data)
        p, predicted, _ = self.predict("g,x,u,region\nyew,0,9,Sx\npine,0,-4,Wx\nelm,0,3,Sx\n")
        u = (np.array([9, -4]) - 2.5) / np.std(range(6), ddof=1)
        yew, pine, _ = np.moveaxis(predicted["y_mean"].values, -1, 0)
        west = predicted["r"].values[..., 2]
        self.assert_standard(
            (yew - p["r"][..., 1] - p["m"] * u[0]) / p["t"], (pine - west - p["m"] * u[1]) / p["t"], west / p["t"] / 2
        )
        self.assertIn("must give u for the new group yew", self.predict("g,x,region\nyew,0,Sx\n", 1))

    def test_numbered_groups(self):
        self.sample("vector[J] a;", "a ~ normal(m, t);", "a[g]", names=range(1, 7))
        for new in ["g,x\n99,0\n2,0\n", "g,x\nnew,0\n2,0\n", '{"N": 2, "J": 6, "g": [7, 2], "x": [0, 0]}']:
            p, predicted, _ = self.predict(new)
            self.assertEqual(predicted["a"].shape[-1], 7)
            np.testing.assert_allclose(predicted["y_mean"][..., 1], p["a"][..., 1])
            self.assert_standard((predicted["y_mean"].values[..., 0] - p["m"]) / p["t"])
        self.predict("g,x\n0,0\n", 1)

    def test_a_random_walk_goes_on(self):
        self.sample("vector[J] a;", "a[1] ~ normal(0, 3); a[2:J] ~ normal(a[1:J - 1], t);", "a[g]", names=range(1, 7))
        p, predicted, _ = self.predict("g,x\n8,0\n7,0\n")
        eighth, seventh = np.moveaxis(predicted["y_mean"].values, -1, 0)
        self.assert_standard((seventh - p["a"][..., 5]) / p["t"], (eighth - seventh) / p["t"])

    def test_refusals_name_the_line(self):
        for parameters, prior, mean, line, cause in [
            ("vector[J] a;", "a ~ normal(0, 10);", "a[g]", 4, "prior is fixed"),
            ("vector[J] a;", "a ~ std_normal();", "m + a[g]", 4, "prior is fixed"),
            ("vector[J] a, b;", "a ~ normal(0, 100); b ~ normal(m, t);", "a[g] + b[g] .* x", 4, "prior is fixed"),
            ("vector[J] a;", "a ~ normal(0, t);", "m + a[g] - mean(a)", 4, "would change those of the run's"),
            ("vector[J] a;", "a ~ normal(m, t); sum(a) ~ normal(0, 1);", "a[g]", 4, "not all that more groups add"),
            ("vector[J] a;", "a ~ normal(m, t * J);", "a[g]", 4, "not all that more groups add"),
            ("vector[J] a;", "target += 2 * normal_lpdf(a | m, t);", "a[g]", 4, "not all that more groups add"),
            ("vector[J] a;", "a ~ normal(m, t); a ~ normal(0, 5);", "a[g]", 4, "more than one density"),
            ("vector[J] a;", "a ~ normal(mean(a), t);", "a[g]", 4, "depends on themselves"),
            ("vector[J] a;", "a ~ multi_normal(rep_vector(m, J), t * identity_matrix(J));", "a[g]", 4, "joins them"),
            ("vector[J] a;", "(a - m) ~ normal(0, t);", "a[g]", 2, "not themselves the variate"),
            ("sum_to_zero_vector[J] a;", "a ~ normal(0, t);", "m + a[g]", 2, "type sum_to_zero_vector"),
        ]:
            with self.subTest(prior=prior, mean=mean):
                self.sample(parameters, prior, mean)
                message = self.predict("g,x\nyew,0\n", 1)
                self.assertIn(cause, message)
                self.assertIn(f".stan:{line}:", message)


if __name__ == "__main__":
    unittest.main()
