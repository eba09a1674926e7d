#!/usr/bin/env python3
"""Choosing a device, and each way in which one fails: PoCL, behind the mock in tests/mocks/opencl_faults.cpp."""

import json
import os
import shutil
import subprocess
import time
import unittest

import numpy as np
import zarr
from workbench import CLI, Workbench

MOCK = CLI.parent.parent / "tests/libopencl_faults.so"
PROGRAM = """
data { int N; vector[N] x; array[N] int y; }
parameters { real a; real b; }
model { y ~ bernoulli_logit(a + b * x); }
"""
MODEL = ["m.stan", "--data", "m.json"]
SAMPLE = ["sample", *MODEL, "--seed", "1", "--chains", "2", "--warmup", "100"]


def faulty(fault):
    return {"OPENCL_LAYERS": str(MOCK), "OPENCL_FAULT": fault}


class Devices(Workbench):
    def setUp(self):
        super().setUp()
        random = np.random.default_rng(1)
        self.x = random.normal(size=2000)
        self.y = (random.logistic(size=2000) < 0.5 - self.x).astype(int)
        (self.folder / "m.stan").write_text(PROGRAM)
        (self.folder / "m.json").write_text(json.dumps({"N": 2000, "x": self.x.tolist(), "y": self.y.tolist()}))
        (self.folder / "at.json").write_text("[[0.3, -0.7]]")
        np.save(self.folder / "x.npy", self.x)

    def call(self, status, *arguments, env=None):
        """Returns the JSON and the messages."""
        process = self.finished(status, [*arguments, "--json"], {"cwd": self.folder, "env": os.environ | (env or {})})
        return json.loads(process.stdout), process.stderr

    def answer(self, *arguments, env=None):
        return self.call(0, *arguments, env=env)[0]


class WithoutDevicesTest(Devices):
    def test_nothing_loads_opencl_unasked(self):
        for arguments in [*SAMPLE, "-o", "run"], ["convert", "x.npy", "z.npy", "--normalize", "--device", "auto"]:
            answer, loaded = self.call(0, *arguments, env={"LD_DEBUG": "files"})
            self.assertEqual(answer["device"], "cpu")
            self.assertIn("libc.so", loaded)
            self.assertNotIn("OpenCL", loaded)

    def test_what_is_missing_is_named(self):
        for name in "loader", "nvidia", "vendors":
            (self.folder / name).mkdir()
        (self.folder / "loader/libOpenCL.so.1").touch()
        shutil.copy(MOCK, self.folder / "nvidia/libnvidia-opencl.so.1")
        for libraries, cause in ("loader", "ocl-icd-libopencl1"), ("nvidia", "nvidia.icd"), ("none", "driver"):
            with self.subTest(libraries):
                env = {"LD_LIBRARY_PATH": libraries, "OCL_ICD_VENDORS": str(self.folder / "vendors")}
                listing = self.answer("devices", env=env)
                self.assertEqual(listing["devices"], [])
                self.assertIn(cause, listing["note"])
                answer, message = self.call(1, *SAMPLE, "-o", "run", "--device", "opencl:0", env=env)
                self.assertEqual(answer["device_failure"], "missing")
                self.assertIn(cause, message)
                self.assertEqual(self.answer(*SAMPLE, "-o", f"{libraries}-run", env=env)["device"], "cpu")

    def test_a_bad_name_is_wrong_usage(self):
        self.assertIn("auto, cpu or opencl:N", self.call(2, *SAMPLE, "-o", "run", "--device", "gpu")[1])


class OnPoclTest(Devices):
    def setUp(self):
        super().setUp()
        names = [one["name"] for one in self.answer("devices")["devices"] if "Portable Computing" in one["description"]]
        if not names and "CREDENCE_REQUIRE_OPENCL" not in os.environ:
            self.skipTest("PoCL is not installed")
        self.name = names[0]
        self.on = ["--device", self.name]

    def draws(self, run):
        return zarr.open(str(self.folder / run / "trace.zarr"), mode="r")["posterior/b"][:]

    def record(self, run):
        return json.loads((self.folder / run / "run.json").read_text())

    def test_log_density(self):
        answer = self.answer("log-density", *MODEL, "--at", "at.json", *self.on)
        residuals = self.y - 1 / (1 + np.exp(0.7 * self.x - 0.3))
        self.assertEqual(answer["device"], self.name)
        np.testing.assert_allclose(answer["points"][0]["gradient"], [residuals.sum(), residuals @ self.x], rtol=1e-10)
        self.assertEqual(self.answer("profile", "model", *MODEL, "--seconds", "0.01", *self.on)["device"], self.name)

    def test_an_array_larger_than_the_device(self):
        values = np.random.default_rng(2).normal(100, 3, (37, 201, 41))
        np.save(self.folder / "a.npy", np.asfortranarray(values))
        for axis in None, 0, 1, 2:
            along = [] if axis is None else ["--axis", str(axis)]
            arguments = ["convert", "a.npy", f"{axis}.npy", "--normalize", *along, *self.on]
            self.assertEqual(self.answer(*arguments, env=faulty("memory 200000"))["device"], self.name)
            expected = (values - values.mean(axis, keepdims=True)) / values.std(axis, keepdims=True)
            np.testing.assert_allclose(np.load(self.folder / f"{axis}.npy"), expected, rtol=0, atol=1e-10)

    def test_tables_are_those_of_the_cpu(self):
        columns = {"x": np.where(self.y, self.x, np.nan), "y": self.y, "z": -self.x, "yes": self.y > 0}
        np.savez(self.folder / "t.npz", **columns, small=self.x.astype("f4"), name=self.y.astype(str))
        for source, ending, more in ("t.npz", "csv", []), ("cpu.csv", "npy", ["--dataset", "x", "--dataset", "y"]):
            self.answer("convert", source, f"cpu.{ending}", *more)
            answer = self.answer("convert", source, f"on.{ending}", *more, *self.on, env=faulty("memory 20000"))
            self.assertEqual(answer["device"], self.name)
            self.assertEqual(*((self.folder / f"{name}.{ending}").read_bytes() for name in ("cpu", "on")))

    def test_a_device_with_nothing_to_do_is_not_credited(self):
        (self.folder / "small.stan").write_text("parameters { real a; } model { a ~ normal(0, 1); }")
        for arguments in (
            ["sample", "small.stan", "-o", "run"],
            ["convert", "x.npy", "y.npy"],
            ["convert", "run", "r.nc"],
        ):
            answer, warning = self.call(0, *arguments, *self.on)
            self.assertEqual(answer["device"], "cpu")
            self.assertIn("not used", warning)
        self.assertEqual(self.record("run")["devices"], ["cpu"])

    def test_failures_at_the_start_change_nothing(self):
        commands = [
            [*SAMPLE, "-o", "out"],
            ["log-density", *MODEL, "--at", "at.json"],
            ["convert", "x.npy", "out.npy", "--normalize"],
            ["profile", "distributions", "--dists", "normal", "--batch-sizes", "100", "-o", "out.json"],
        ]
        before = set(self.folder.iterdir())
        for fault, kind, cause in [
            ("float64", "no_float64", "has no float64"),
            ("memory 1000", "memory", "too little memory"),
            ("allocation", "memory", "too little free memory"),
            ("compile", "compile", "this compiler is broken"),
            ("lost 0", "lost", "stopped working"),
        ]:
            for command in commands:
                with self.subTest(fault=fault, command=command[0]):
                    answer, message = self.call(1, *command, *self.on, env=faulty(fault))
                    self.assertEqual(answer["device_failure"], kind)
                    self.assertRegex(message, f"(?s){self.name}.*{cause}.*--device cpu")
                    self.assertEqual(set(self.folder.iterdir()), before)

    def test_a_device_lost_while_writing_spares_the_destination(self):
        for name in "out.npy", "out.npz", "out.h5", "out.zarr", "out.csv":
            arguments = ["convert", "x.npy", name, "--overwrite"]
            self.answer(*arguments)
            before = {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}
            answer = self.call(1, *arguments, "--normalize", *self.on, env=faulty("lost 1"))[0]
            self.assertEqual(answer["device_failure"], "lost")
            self.assertEqual({path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}, before)

    def test_a_lost_device_keeps_the_draws(self):
        self.answer(*SAMPLE, "-o", "whole", "--draws", "700", *self.on)
        whole = self.draws("whole")
        self.answer(*SAMPLE, "-o", "run", "--draws", "30", *self.on)
        answer, message = self.call(1, "resume", "run", "--draws", "9999", env=faulty("lost 500"))
        self.assertEqual((answer["device_failure"], answer["output"]), ("lost", "run"))
        self.assertIn("credence-cli resume run --device cpu", message)
        kept = self.answer("summary", "run")["draws"]
        self.assertGreater(kept, 30)
        np.testing.assert_array_equal(self.draws("run")[:, :kept], whole[:, :kept])

        before = self.record("run")
        self.assertEqual(self.call(1, "resume", "run", env=faulty("float64"))[0]["device_failure"], "no_float64")
        self.assertEqual(self.record("run"), before)

        shutil.copytree(self.folder / "run", self.folder / "again")
        answer = self.answer("resume", "again", "--draws", "700")
        self.assertEqual((answer["device"], answer["warnings"]), (self.name, []))
        np.testing.assert_array_equal(self.draws("again"), whole)

        answer = self.answer("resume", "run", "--draws", "2000", "--device", "cpu", env=faulty("crash"))
        self.assertEqual(answer["device"], "cpu")
        self.assertIn("went on with cpu", answer["warnings"][0])
        np.testing.assert_array_equal(self.draws("run")[:, :30], whole[:, :30])
        self.assertAlmostEqual(self.draws("run").mean(), whole.mean(), delta=0.01)

    def test_a_killed_run_resumes_exactly(self):
        arguments = [CLI, *SAMPLE, "-o", "run", "--draws", "1000000", *self.on]
        with subprocess.Popen(arguments, cwd=self.folder) as process:
            while process.poll() is None and len(list(self.folder.glob("run/checkpoint/chain-?.bin"))) < 2:
                time.sleep(0.01)
            process.kill()
        total = str(max(chain["draws"] for chain in self.record("run")["progress"]["chains"]) * 2 + 200)
        self.assertEqual(self.answer("resume", "run", "--draws", total, "--threads", "1")["device"], self.name)
        self.answer(*SAMPLE, "-o", "whole", "--draws", total, *self.on)
        np.testing.assert_array_equal(self.draws("run"), self.draws("whole"))

    def test_other_hardware_under_the_same_name_is_noticed(self):
        self.answer(*SAMPLE, "-o", "run", "--draws", "10", *self.on)
        answer = self.answer("resume", "run", "--draws", "20", env=faulty("renamed"))
        self.assertIn(f"went on with {self.name}, Other", answer["warnings"][0])

    def test_an_approximation_moves_to_the_cpu(self):
        self.answer("sample", *MODEL, "--method", "laplace", "--draws", "100", "-o", "run", *self.on)
        (self.folder / "run/run.json").write_text(json.dumps(self.record("run") | {"status": "running"}))
        self.assertEqual(self.answer("resume", "run", "--device", "cpu")["status"], "finished")

    def test_a_sweep_varies_the_device(self):
        sampler = {"device": {"grid_search": ["cpu", self.name]}, "chains": 1, "warmup": 50, "draws": 20}
        spec = {"run": {"model": "m.stan", "data": ["m.json"]}, "space": {"sampler": sampler}, "max_concurrent": 1}
        (self.folder / "s.json").write_text(json.dumps(spec))
        for name, fault, second in ("a", "", "done"), ("b", "compile", "failed"):
            env = os.environ | faulty(fault)
            subprocess.run([CLI, "sweep", "run", "s.json", "-o", name], cwd=self.folder, env=env, capture_output=True)
            trials = self.answer("sweep", "results", name)["trials"]
            self.assertEqual([trial["status"] for trial in trials], ["done", second])

    def test_a_sweep_holds_one_context_and_outlives_a_reset(self):
        (self.folder / "n.json").write_text(json.dumps({"N": 999, "x": self.x[:999].tolist(), "y": [0, 1, 1] * 333}))
        sampler = {"device": self.name, "chains": 1, "warmup": 50, "draws": {"grid_search": [20, 21]}}
        runs = [{"model": "m.stan", "data": [file]} for file in ("m.json", "n.json")]
        parts = [{"run": run, "space": {"sampler": sampler}, "max_concurrent": 1} for run in runs]
        (self.folder / "s.json").write_text(json.dumps(parts))
        for name, fault, first in ("a", "contexts 1", "done"), ("b", "reset 50", "failed"):
            env = os.environ | faulty(fault)
            subprocess.run([CLI, "sweep", "run", "s.json", "-o", name], cwd=self.folder, env=env, capture_output=True)
            trials = self.answer("sweep", "results", name)["trials"]
            self.assertEqual([trial["status"] for trial in trials], [first, "done", "done", "done"])

    def test_narrow_work_groups_change_no_bit(self):
        for arguments in ["log-density", *MODEL, "--at", "at.json"], ["convert", "x.npy", "z.npy", "--normalize"]:
            narrow = self.answer(*arguments, *self.on, env=faulty("items 8"))
            (self.folder / "z.npy").unlink(missing_ok=True)
            self.assertEqual(narrow, self.answer(*arguments, *self.on))

    def test_the_profiler_says_what_ran_where(self):
        arguments = ["--dists", "Normal", "Categorical", "Wishart", "--batch-sizes", "100", "--repeat", "1"]
        answer = self.answer("profile", "distributions", *arguments, *self.on)
        self.assertEqual(answer["device"], self.name)
        self.assertEqual([row["log_prob_device"] for row in answer["rows"]], [self.name, self.name, "cpu"])


if __name__ == "__main__":
    unittest.main()
