#!/usr/bin/env python3
"""Centred hierarchies get the right tails at default settings, and their runs mean what they did."""

import json
import unittest

import numpy as np
import zarr
from workbench import ROOT, Workbench

FUNNELS = ROOT / "tests/data/funnels"


class FunnelsTest(Workbench):
    def sample(self, name, *options):
        data = [f"--data={file}" for file in FUNNELS.glob(f"{name}.json")]
        arguments = "sample", FUNNELS / f"{name}.stan", *data, "--seed=1", "--overwrite", "-o", "run", *options
        answer = json.loads(self.succeed(*arguments, "--json", cwd=self.folder))
        return answer, zarr.open(str(self.folder / "run/trace.zarr"), mode="r")

    def test_necks(self):
        """The 5 % quantiles are from the quadrature of tests/benchmarks/funnels.py."""
        for name, scale, quantile, line in (
            ("neal", "v", -4.93456, "Line 8: x is written centred, and was sampled 0% centred."),
            ("schools", "tau", 0.24639, "Line 14: theta"),
            ("walk", "tau", 0.00363, "Line 15: x"),
            ("slopes", "tau", 0.01460, "Line 19: b"),
        ):
            with self.subTest(name):
                answer, trace = self.sample(name, "--draws=2500")
                self.assertEqual(answer["divergences"], 0)
                self.assertEqual([text[: len(line)] for text in answer["reparameterised"]], [line])
                draws = trace[f"posterior/{scale}"][:].reshape(10000, -1)[:, -1]
                self.assertAlmostEqual((draws < quantile).mean(), 0.05, delta=0.012)

    def test_necks_of_other_priors(self):
        """The exact distribution of the scale is found here, by quadrature."""
        y = np.append(np.linspace(-1.5, 1.5, 15), 0)
        scales = np.geomspace(1e-4, 5, 400)[:, None, None]
        standard = np.sinh(np.linspace(-14, 14, 4001))

        def marginal(prior, observed):
            noise = np.exp(-0.5 * (observed[:, None] - scales * standard) ** 2)
            return (noise * prior * np.gradient(standard)).sum(axis=2).prod(axis=1)

        far = y + 10 * (np.arange(16) == 15)
        variance = 1 + scales.ravel() ** 2
        for kind, prior, observed, likelihood in (
            ("vector", "double_exponential(0, tau)", y, marginal(np.exp(-abs(standard)), y)),
            ("vector", "student_t(3, 0, tau)", far, marginal((1 + standard**2 / 3) ** -2, far)),
            (
                "sum_to_zero_vector",
                "normal(0, tau); target += log(tau)",
                y,
                variance**-7.5 * np.exp(-0.5 * (y**2).sum() / variance),
            ),
        ):
            with self.subTest(prior):
                (self.folder / "m.stan").write_text(
                    f"""parameters {{ real<lower=0> tau; {kind}[16] x; }}
                    model {{ tau ~ std_normal(); x ~ {prior}; {observed.tolist()}' ~ normal(x, 1); }}"""
                )
                arguments = "sample", "m.stan", "--seed=1", "--draws=2500", "--overwrite", "-o", "run", "--json"
                answer = json.loads(self.succeed(*arguments, cwd=self.folder))
                self.assertEqual((answer["divergences"], len(answer["reparameterised"])), (0, 1))
                self.assertNotIn("chains", answer["reparameterised"][0])
                mass = likelihood * scales.ravel() * np.exp(-0.5 * scales.ravel() ** 2)
                quantile = np.interp(0.05, (mass.cumsum() - mass / 2) / mass.sum(), scales.ravel())
                draws = zarr.open(str(self.folder / "run/trace.zarr"), mode="r")["posterior/tau"][:]
                self.assertAlmostEqual((draws < quantile).mean(), 0.05, delta=0.012)

    def test_an_improper_sum_to_zero_is_explained(self):
        (self.folder / "m.stan").write_text(
            """parameters { real<lower=0> tau; sum_to_zero_vector[5] x; }
            model { tau ~ std_normal(); x ~ normal(0, tau); }"""
        )
        self.succeed("sample", "m.stan", "--seed=1", "-o", "run", cwd=self.folder)
        self.assertIn("prior of x, which sums to zero", self.succeed("summary", "run", cwd=self.folder))

    def test_lp_is_the_programs(self):
        _, trace = self.sample("neal", "--keep-warmup")
        for prefix in "", "warmup_":
            v, x = trace[f"{prefix}posterior/v"][:], trace[f"{prefix}posterior/x"][:]
            expected = -(v**2) / 18 - 4.5 * v - 0.5 * (x**2).sum(axis=2) * np.exp(-v)
            np.testing.assert_allclose(np.ptp(trace[f"{prefix}sample_stats/lp"][:] - expected), 0, atol=1e-8)

    def test_switched_off_the_funnel_still_diverges(self):
        answer, _ = self.sample("neal", "--no-reparameterise")
        self.assertEqual(answer["reparameterised"], [])
        self.assertGreater(answer["divergences"], 0)
        self.assertIn("let the sampler reparameterise", self.succeed("summary", "run", cwd=self.folder))

    def test_extended_run_is_the_longer_one(self):
        whole, trace = self.sample("slopes", "--draws=200")
        expected = trace["posterior/b"][:]
        self.sample("slopes", "--draws=50")
        answer = json.loads(self.succeed("resume", "run", "--draws=200", "--json", cwd=self.folder))
        self.assertEqual(answer["reparameterised"], whole["reparameterised"])
        np.testing.assert_array_equal(zarr.open(str(self.folder / "run/trace.zarr"))["posterior/b"][:], expected)


if __name__ == "__main__":
    unittest.main()
