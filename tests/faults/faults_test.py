#!/usr/bin/env python3
"""Runs, sweeps and conversions under kills, a full disk, a read-only folder and a source that vanishes.

CREDENCE_KILLS sets how often each is killed. The full disk is a small tmpfs, which only root can mount.
"""

import json
import os
import random
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

import numpy as np
import zarr
from workbench import CLI, ROOT, Workbench

KILLS = int(os.environ.get("CREDENCE_KILLS", "5"))
NOBODY = 65534
# The shape of a sparse array that is far too large to be converted before it vanishes.
ENDLESS = (1 << 13, 1 << 20)


class Work(Workbench):
    """Faults that every kind of work must survive. A subclass says how to start, complete and read its own."""

    def killed(self, arguments, seconds):
        """Whether SIGKILL ended it, and not its own success."""
        with self.started(*arguments) as process:
            try:
                process.wait(seconds)
            except subprocess.TimeoutExpired:
                process.kill()
            self.assertIn(process.wait(), (0, -signal.SIGKILL), process.stderr.read() if process.returncode > 0 else "")
            return process.returncode != 0

    def small_disk(self, size):
        disk = self.folder / "small disk"
        disk.mkdir(exist_ok=True)
        if subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", disk], check=False).returncode:
            self.skipTest("a tmpfs cannot be mounted")
        self.addCleanup(subprocess.run, ["umount", "--lazy", disk], check=True)
        return disk

    def unbroken(self):
        """The result without faults, and the seconds that it takes."""
        start = time.monotonic()
        self.succeed(*self.start(self.folder / "unbroken"))
        seconds = time.monotonic() - start
        return self.result(self.folder / "unbroken"), seconds

    def test_kills(self):
        expected, seconds = self.unbroken()
        output, moments, kills = self.folder / "killed", random.Random(1), 0
        while kills < KILLS:
            while kills < KILLS and self.killed(self.proceed(output), moments.uniform(0, self.reach * seconds)):
                kills += 1
                self.check_after_fault(output, expected)
            self.succeed(*self.proceed(output))
            self.assertEqual(self.result(output), expected)
            shutil.rmtree(output)

    def test_full_disk(self):
        expected, _ = self.unbroken()
        for size in self.disk_sizes:
            with self.subTest(size=size):
                disk = self.small_disk(size)
                self.assertIn("No space left on device", self.fail_with(*self.start(disk / "out")))
                subprocess.run(["mount", "-o", "remount,size=1g", disk], check=True)
                self.check_after_fault(disk / "out", expected)
                self.succeed(*self.proceed(disk / "out"))
                self.assertEqual(self.result(disk / "out"), expected)
                self.assertEqual([path.name for path in disk.iterdir()], ["out"])

    def test_read_only_folder(self):
        locked = self.folder / "locked"
        locked.mkdir(0o555)
        subprocess.run(["chmod", "-R", "go+rX", self.folder], check=True)
        # Root may write anywhere, and another user may not reach the build folder.
        program = Path(shutil.copy(CLI, self.folder))
        program.chmod(0o755)
        stranger = {"user": NOBODY, "executable": program} if os.geteuid() == 0 else {}
        message = self.fail_with(*self.start(locked / "out"), **stranger)
        self.assertIn(str(locked / "out"), message)
        self.assertIn("Permission denied", message)
        self.assertEqual(list(locked.iterdir()), [])


class Resumable(Work):
    reach = 0.5

    def setUp(self):
        super().setUp()
        self.source = Path(shutil.copytree(ROOT / "resources/examples/eight_schools", self.folder / "source"))

    def has_begun(self, output):
        """Before that there is nothing to resume, and the first command may be given again."""
        return (output / self.record).exists()

    def test_vanishing_source(self):
        expected, _ = self.unbroken()
        output = self.folder / "orphan"
        with self.started(*self.start(output)) as process:
            while not self.has_begun(output):
                self.assertIsNone(process.poll())
            shutil.rmtree(self.source)
            process.kill()
        self.succeed(*self.proceed(output))
        self.assertEqual(self.result(output), expected)
        self.assertIn(str(self.source), self.fail_with(*self.start(self.folder / "another")))


class RunTest(Resumable):
    record = "run.json"
    disk_sizes = ("4k", "64k", "1m", "24m")

    def start(self, output):
        inputs = [self.source / "eight_schools.stan", "--data", self.source / "eight_schools.json"]
        return ["sample", *inputs, "--seed", "1", "--chains", "2", "--draws", "2e5", "--output", output]

    def proceed(self, output):
        return ["resume", output] if self.has_begun(output) else self.start(output)

    def result(self, output):
        theta = zarr.open_consolidated(str(output / "trace.zarr"), mode="r")["posterior/theta"]
        return hash(theta[:].tobytes())

    def check_after_fault(self, output, _expected):
        if not self.has_begun(output):
            return
        chains = json.loads((output / self.record).read_text())["progress"]["chains"]
        if any(chain["draws"] for chain in chains):
            self.succeed("summary", output, "--var", "mu")


class SweepTest(Resumable):
    record = "state.json"
    disk_sizes = ("4k", "24k", "40k")

    def setUp(self):
        super().setUp()
        run = {"model": "eight_schools.stan", "data": ["eight_schools.json"]}
        spec = {"run": run, "space": {"sampler": {"target_accept": {"uniform": [0.7, 0.9]}}}, "num_samples": 30}
        (self.source / "a.sweep.json").write_text(json.dumps(spec))

    def start(self, output):
        return ["sweep", "run", self.source / "a.sweep.json", "--output", output]

    def proceed(self, output):
        return ["sweep", "resume", output] if self.has_begun(output) else self.start(output)

    def result(self, output):
        trials = json.loads(self.succeed("sweep", "results", output, "--json"))["trials"]
        return [(trial["id"], trial["config"], trial["metrics"]["mu/mean"]) for trial in trials if trial["metrics"]]

    def check_after_fault(self, output, expected):
        if self.has_begun(output):
            self.assertEqual([trial for trial in self.result(output) if trial not in expected], [])


class GuidedSweepTest(SweepTest):
    """Each trial depends on all before it, so one that was lost, repeated or chosen again changes the rest."""

    reach = 0.15
    # A command needs its folder, and a full disk fails its trial.
    test_vanishing_source = test_full_disk = None

    def setUp(self):
        super().setUp()
        report = r'printf "{\"epoch\": %d, \"loss\": %.17g}\n", e, (x - 0.3)^2 + 1 / e'
        spec = {
            "run": {"command": ["awk", "-vx={x}", f"BEGIN {{ for (e = 1; e <= 10; ++e) {report} }}"]},
            "space": {"x": {"uniform": [-1, 1]}},
            "objective": {"metric": "loss", "mode": "min"},
            "search": "tpe",
            "pruning": {"method": "asha", "step": "epoch"},
        }
        (self.source / "a.sweep.json").write_text(json.dumps(spec | {"num_samples": 60, "max_concurrent": 1}))

    def result(self, output):
        lines = (output / "results.jsonl").read_text().split("\n")[:-1]
        trials = [trial for trial in map(json.loads, lines) if trial["status"] != "stopped"]
        return [(trial["id"], trial["status"], trial["config"], trial["metrics"]) for trial in trials]


class ConversionTest(Work):
    reach = 1.2
    disk_sizes = ("4k", "4m")

    def setUp(self):
        super().setUp()
        self.source = self.folder / "cube.npy"
        np.save(self.source, np.random.default_rng(1).normal(size=(64, 256, 256)))

    def start(self, output):
        return ["convert", self.source, output, "--to", "zarr", "--overwrite"]

    proceed = start

    def result(self, output):
        return hash(zarr.open(str(output), mode="r")[:].tobytes())

    def check_after_fault(self, output, expected):
        if output.exists():
            self.assertEqual(self.result(output), expected)

    def test_kills_keep_what_was_to_be_replaced(self):
        earlier, seconds = self.unbroken()
        moments, kills = random.Random(2), 0
        while kills < KILLS:
            values = np.load(self.source) + 1
            np.save(self.source, values)
            kills += self.killed(self.start(self.folder / "unbroken"), moments.uniform(0, self.reach * seconds))
            found = self.result(self.folder / "unbroken")
            self.assertIn(found, (earlier, hash(values.tobytes())))
            earlier = found

    def test_full_disk_in_every_format(self):
        disk = self.small_disk("1m")
        for name in ("a.npy", "a.npz", "a.h5", "a.nc", "a.csv"):
            with self.subTest(name=name):
                message = self.fail_with("convert", self.source, disk / name, "--slice", ":, :, :64")
                self.assertIn(str(disk / name), message)
                self.assertIn("No space left on device", message)
                self.assertEqual(list(disk.iterdir()), [])

    def test_vanishing_file(self):
        np.lib.format.open_memmap(self.source, "w+", np.float64, ENDLESS)
        self.check_vanishing(lambda: (os.truncate(self.source, 0), self.source.unlink()))

    def test_vanishing_store(self):
        self.source.unlink()
        self.source = self.folder / "cube.zarr"
        zarr.open(str(self.source), mode="w", shape=ENDLESS, chunks=(1, 1 << 17), dtype="f8", fill_value=1)
        self.check_vanishing(lambda: shutil.rmtree(self.source))

    def check_vanishing(self, vanish):
        with self.started(*self.start(self.folder / "out")) as process:
            while not list(self.folder.glob(".*.part")):
                self.assertIsNone(process.poll())
            vanish()
            self.assertIn(str(self.source), process.stderr.read())
            self.assertEqual(process.wait(), 1)
        self.assertEqual(list(self.folder.iterdir()), [])


del Work, Resumable

if __name__ == "__main__":
    unittest.main()
