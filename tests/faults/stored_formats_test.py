#!/usr/bin/env python3
"""What earlier releases stored, kept in tests/data/stored, opens whole; what a later one stored is refused."""

import json
import shutil
import struct
import unittest

import numpy as np
import zarr
from workbench import ROOT, Workbench


class StoredFormatsTest(Workbench):
    def setUp(self):
        super().setUp()
        shutil.copytree(ROOT / "tests/data/stored", self.folder, dirs_exist_ok=True)

    def answer(self, *arguments):
        return json.loads(self.succeed(*arguments, "--json", cwd=self.folder))

    def edit(self, name, **changes):
        path = self.folder / name
        path.write_text(json.dumps(json.loads(path.read_text()) | changes))

    def test_run_1(self):
        def stored():
            return zarr.open(str(self.folder / "run-1/trace.zarr"), mode="r")["posterior/level"][:]

        before = stored()
        rows = self.answer("summary", "run-1", "--var", "level")["rows"]
        self.assertEqual([row["label"] for row in rows], ["level[Öst]", "level[West]"])
        np.testing.assert_allclose([row["mean"] for row in rows], before.mean(axis=(0, 1)), rtol=1e-12)

        self.assertEqual(self.answer("resume", "run-1", "--draws", "2000")["draws"], 2000)
        np.testing.assert_array_equal(stored()[:, :20], before)
        # With a standard normal prior and unit noise, a level's mean is its sum over one more than its count.
        np.testing.assert_allclose(stored().mean(axis=(0, 1)), [4 / 3, 6 / 4], atol=0.06)

    def test_run_2(self):
        before = self.answer("summary", "run-2")
        self.assertTrue(before["prior_only"])
        exported = self.answer("summary", "export-1-prior.nc")
        self.assertEqual((exported["prior_only"], exported["rows"]), (True, before["rows"]))
        self.answer("resume", "run-2", "--draws", "2000")
        for row in self.answer("summary", "run-2", "--var", "level")["rows"]:
            np.testing.assert_allclose([row["mean"], row["sd"]], [0, 1], atol=0.07)

    def test_run_3(self):
        summary = self.answer("summary", "run-3", "--var", "level")
        self.assertEqual((summary["approximation"]["method"], summary["severity"]), ("pathfinder", "note"))
        np.testing.assert_allclose([row["mean"] for row in summary["rows"]], [4 / 3, 6 / 4], atol=0.2)
        self.edit("run-3/run.json", status="running")
        self.answer("resume", "run-3")
        resumed = self.answer("summary", "run-3", "--var", "level")
        # The fit is made again, and another version or processor rounds it differently.
        for figure in "pareto_k", "efficiency":
            self.assertAlmostEqual(resumed["approximation"].pop(figure), summary["approximation"].pop(figure), 6)
        self.assertEqual(resumed, summary)

    def test_run_4(self):
        def stored():
            return zarr.open(str(self.folder / "run-4/trace.zarr"), mode="r")["posterior/b"][:]

        before = stored()
        self.assertAlmostEqual(self.answer("summary", "run-4")["rows"][0]["mean"], before.mean())
        answer = self.answer("resume", "run-4", "--draws", "2000", "--device", "cpu")
        self.assertIn("began on opencl:0", answer["warnings"][0])
        np.testing.assert_array_equal(stored()[:, :20], before)
        # Each x has one success and one failure, so the posterior is symmetric about 0.
        self.assertAlmostEqual(stored().mean(), 0, delta=0.1 * stored().std())

    def test_export_1(self):
        means = [row["mean"] for row in self.answer("summary", "run-1")["rows"]]
        for name in "export-1.csv", "export-1.nc", "export-1-stan-csv":
            summary = self.answer("summary", name)
            self.assertEqual(([row["mean"] for row in summary["rows"]], summary["draws"]), (means, 20))

    def test_runs_stopped_while_hot(self):
        """Nearly all of the mass has an sd of 1. Chains that all follow the heat agree on an sd of 10."""
        for run in ("checkpoint-1", "checkpoint-2"):
            with self.subTest(run):
                self.assertEqual(self.answer("resume", run, "--draws", "1500")["draws"], 1500)
                draws = zarr.open(str(self.folder / run / "trace.zarr"), mode="r")["posterior/v"][:]
                self.assertAlmostEqual(draws.std(axis=(1, 2)).min(), 1, delta=0.05)

    def test_run_stopped_in_other_coordinates(self):
        for run, sd in ("checkpoint-3", 3), ("checkpoint-4", 2):
            answer = self.answer("resume", run, "--draws", "4000")
            self.assertEqual((answer["divergences"], len(answer["reparameterised"])), (0, 1))
            v = zarr.open(str(self.folder / run / "trace.zarr"), mode="r")["posterior/v"][:]
            np.testing.assert_allclose([v.mean(), v.std()], [0, sd], atol=0.2)

    def test_run_from_before_bounds_were_treated(self):
        for draws in "100", "4000":
            answer = self.answer("resume", "checkpoint-3-bounded", "--draws", draws)
            self.assertEqual([": x is" in line for line in answer["reparameterised"]], [True])
        posterior = zarr.open(str(self.folder / "checkpoint-3-bounded/trace.zarr"), mode="r")["posterior"]
        np.testing.assert_allclose([posterior["v"][:].std(), posterior["a"][:].std()], [2, 2**0.5], rtol=0.08)

    def test_runs_go_on_with_the_levels_that_they_began_with(self):
        for run, treated in ("checkpoint-4-laplace", "xz"), ("checkpoint-5", "xwz"):
            for draws in "100", "8000":
                lines = self.answer("resume", run, "--draws", draws)["reparameterised"]
                self.assertCountEqual([line.split()[2] for line in lines], treated)
            v = zarr.open(str(self.folder / run / "trace.zarr"), mode="r")["posterior/v"][:]
            np.testing.assert_allclose([v.mean(), v.std()], [0, 0.5], atol=0.05)

    def test_sweep_1(self):
        recorded = [json.loads(line) for line in (self.folder / "sweep-1/results.jsonl").read_text().splitlines()]
        trials = self.answer("sweep", "results", "sweep-1")["trials"]
        self.assertEqual([trial["status"] for trial in trials], ["done", "done", "pending"])
        self.assertEqual([trial["metrics"] for trial in trials[:2]], [line["metrics"] for line in recorded])

        self.assertNotIn("draws of", self.succeed("sweep", "results", "sweep-1", cwd=self.folder))

        trials = self.answer("sweep", "resume", "sweep-1")["trials"]
        # It has a table and kept no trial's data, so its two trials ran again. Their first records are kept.
        journal = [json.loads(line) for line in (self.folder / "sweep-1/results.jsonl").read_text().splitlines()]
        self.assertEqual(journal[:2], recorded)
        self.assertEqual([line["status"] for line in journal[2:]], ["pending"] * 2 + ["done"] * 3)
        self.assertEqual([trial["config"]["data"]["scale"] for trial in trials], [0.5, 1, 2])
        self.assertEqual(trials[2]["metrics"]["verdict"], "ok")
        self.assertAlmostEqual(trials[2]["metrics"]["level[West]/mean"], 6 / 3.25, delta=0.06)

    def test_sweep_2(self):
        self.edit("sweep-2/state.json", spec_file=str(self.folder / "search.json"))
        result = self.answer("sweep", "resume", "sweep-2")
        self.assertEqual((result["done"], result["pruned"], result["best"][-2:]), (5, 7, "04"))
        self.assertEqual(result["trials"][11]["metrics"], {"loss": 0.1317285902371802})

    def test_calibration_2(self):
        before = self.answer("sweep", "results", "calibration-2")["trials"]
        result = self.answer("sweep", "resume", "calibration-2")
        self.assertEqual([trial for trial in before if trial["metrics"] and trial not in result["trials"]], [])
        self.assertEqual((result["done"], [row["label"] for row in result["rows"]]), (3, ["mu", "log likelihood"]))

    def test_another_version_resumes_a_sweep_only_on_the_same_data(self):
        (self.folder / "d.json").write_text('{"N": 2, "J": 2, "site": [1, 2], "y": [1, 2]}')
        spec = json.loads((self.folder / "sweep-1/spec.json").read_text())
        for name, data, keep, change, status in [
            ("json", "d.json", "none", {}, 0),
            ("same", "bindings-1.json", "all", {}, 0),
            ("other", "bindings-1.json", "all", {"y": [1, 1.5, 2.5, 2, 3]}, 1),
        ]:
            with self.subTest(name):
                spec["run"] |= {"data": [data], "keep_draws": keep}
                (self.folder / "s.json").write_text(json.dumps(spec))
                self.answer("sweep", "run", "s.json", "--output", name)
                journal = self.folder / name / "results.jsonl"
                journal.write_text(journal.read_text().splitlines(keepends=True)[0])
                self.edit(f"{name}/state.json", credence_version="0.0.1", status="stopped", done=1)
                for record in (self.folder / name).glob("trials/*/run.json"):
                    self.edit(record, credence_version="0.0.1")
                    self.edit(record.with_name("data.json"), **change)
                self.finished(status, ["sweep", "resume", name], {"cwd": self.folder})
                self.assertEqual(len(journal.read_text().splitlines()), 1 if status else 3)

    def test_trials_without_a_verdict_are_judged_by_their_figures(self):
        journal = self.folder / "sweep-1/results.jsonl"
        first, second = map(json.loads, journal.read_text().splitlines())
        first["metrics"]["max_r_hat"] = 1.5
        second["metrics"]["divergences"] = 1
        journal.write_text(f"{json.dumps(first)}\n{json.dumps(second)}\n")
        text = self.succeed("sweep", "results", "sweep-1", cwd=self.folder)
        self.assertIn("Do not rely on the draws of 1 trial. Treat the draws of 1 trial with care.", text)

    def test_bindings_1(self):
        self.answer("sample", "levels.stan", "--data", "bindings-1.json", "--output", "run")
        bound = json.loads((self.folder / "run/data.json").read_text())
        self.assertEqual(bound, {"N": 5, "J": 2, "site": [1, 2, 1, 2, 2], "y": [1.5, 1, 2.5, 2, 3], "scale": 1})

    def test_bindings_2(self):
        self.answer("sample", "levels.stan", "--data", "bindings-2.json", "--output", "run")
        bound = json.loads((self.folder / "run/data.json").read_text())
        self.assertEqual(bound, {"N": 3, "J": 2, "site": [2, 1, 2], "y": [0.25, 1, 2], "scale": 1})

    def test_bindings_3(self):
        self.answer("sample", "levels.stan", "--data", "bindings-3.json", "--output", "run")
        bound = json.loads((self.folder / "run/data.json").read_text())
        self.assertEqual(bound, {"N": 4, "J": 3, "site": [1, 2, 2, 3], "y": [1.234, 987, 987, 1.5], "scale": 1})

    def test_columns_1(self):
        (self.folder / "columns-1.json").rename(self.folder / "doses.csv.columns.json")
        arguments = ["sample", "levels.stan", "--data", "doses.csv", "--set", "scale=1", "--drop-incomplete"]
        self.answer(*arguments, "--output", "run")
        bound = json.loads((self.folder / "run/data.json").read_text())
        self.assertEqual(bound, {"N": 3, "J": 3, "site": [2, 1, 2], "y": [1, 3, 4], "scale": 1})
        self.edit("doses.csv.columns.json", credence_columns=999)
        self.assertRegex(self.fail_with(*arguments, "--output", "again", cwd=self.folder), "version 999.* newer")

    def test_profile_1(self):
        saved = json.loads((self.folder / "profile-1.json").read_text())["rows"][0]
        now = self.answer(
            "profile", "distributions", "--dists", "normal", "--batch-sizes", "100", "--compare", "profile-1.json"
        )
        self.assertEqual(now["comparison"]["cells"], 2)
        tasks = ("sample_seconds", "log_prob_seconds")
        speed_ups = [saved[task] / now["rows"][0][task] for task in tasks]
        self.assertAlmostEqual(now["comparison"]["speed_up"], np.sqrt(np.prod(speed_ups)))

    def test_profile_2(self):
        arguments = ["profile", "distributions", "--dists", "normal", "--batch-sizes", "100", "--compare"]
        self.assertIn("1 thread, opencl:0)", self.succeed(*arguments, "profile-2.json", cwd=self.folder))

    def test_later_versions_are_refused(self):
        for name, key, arguments in [
            ("run-1/run.json", "format_version", ["resume", "run-1"]),
            ("sweep-1/state.json", "format_version", ["sweep", "results", "sweep-1"]),
            ("bindings-1.json", "credence_bindings", ["check", "levels.stan", "--data", "bindings-1.json"]),
            ("profile-1.json", "version", ["profile", "distributions", "--compare", "profile-1.json"]),
        ]:
            with self.subTest(name):
                self.edit(name, **{key: 999})
                self.assertRegex(self.fail_with(*arguments, cwd=self.folder), "version 999.* newer")

    def test_later_checkpoint_is_refused(self):
        with (self.folder / "run-1/checkpoint/chain-1.bin").open("r+b") as checkpoint:
            checkpoint.seek(8)
            checkpoint.write(struct.pack("<I", 999))
        self.assertIn("newer", self.fail_with("resume", "run-1", "--draws", "30", cwd=self.folder))


if __name__ == "__main__":
    unittest.main()
