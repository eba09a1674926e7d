#!/usr/bin/env python3
"""What Credence writes is the same where the C library wants a decimal comma."""

import json
import os
import subprocess
import unittest

from workbench import CLI, Workbench

PROGRAM = "data { int N; vector[N] y; real scale; } parameters { real mu; } model { y ~ normal(mu, 0.5 * scale); }"


class GermanTest(Workbench):
    def setUp(self):
        super().setUp()
        subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", self.folder / "de_DE.UTF-8"], check=True)
        self.german = os.environ | {"LOCPATH": str(self.folder), "LC_ALL": "de_DE.UTF-8"}
        self.assertEqual(subprocess.check_output(["locale", "decimal_point"], env=self.german), b",\n")

    def outputs(self, name, environment):
        folder = self.folder / name
        folder.mkdir()
        (folder / "größe.stan").write_text(PROGRAM)
        (folder / "maße.csv").write_text("y;note\n1,5;a\n2,25;b\n")
        space = {"data": {"scale": {"grid_search": [0.5, 1.5]}}}
        spec = {"run": {"model": "größe.stan", "data": "maße.csv"}, "space": space}
        (folder / "a.sweep.json").write_text(json.dumps(spec))

        def ask(line):
            return self.succeed(*line.split(), cwd=folder, env=environment)

        ask("sample größe.stan --data maße.csv --set scale=1.5 --target-accept 0.85 --seed 1 --output run")
        ask("convert run draws.csv")
        ask("sweep run a.sweep.json --output sweep")
        trials = json.loads(ask("sweep results sweep --json"))["trials"]
        results = [ask("summary run"), ask("summary draws.csv --format latex"), (folder / "draws.csv").read_text()]
        results += [(trial["config"], trial["metrics"]["mu/mean"]) for trial in trials]
        if (window := CLI.with_name("credence")).exists():
            ask_window = {"cwd": folder, "env": environment, "executable": window}
            self.succeed("plot", "run", "--kind", "density", "--output", "density.csv", **ask_window)
            results.append((folder / "density.csv").read_text())
        return results

    def test_results_do_not_change(self):
        plain = self.outputs("plain", os.environ | {"LC_ALL": "C.UTF-8"})
        self.assertEqual(self.outputs("german", self.german), plain)
        self.assertAlmostEqual(plain[3][1], 1.875, delta=0.02)


if __name__ == "__main__":
    unittest.main()
