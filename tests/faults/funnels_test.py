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

    def test_extended_run_is_the_longer_one(self):
        whole, trace = self.sample("slopes", "--draws=200")
        expected = trace["posterior/b"][:]
        self.sample("slopes", "--draws=50")
        answer = json.loads(self.succeed("resume", "run", "--draws=200", "--json", cwd=self.folder))
        self.assertEqual(answer["reparameterised"], whole["reparameterised"])
        np.testing.assert_array_equal(zarr.open(str(self.folder / "run/trace.zarr"))["posterior/b"][:], expected)


if __name__ == "__main__":
    unittest.main()
