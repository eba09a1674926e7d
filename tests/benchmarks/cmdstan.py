"""Builds and times CmdStan's executables."""

import hashlib
import math
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from posteriors import Posterior
from processes import BenchmarkError, run

STEP_SIZE = 1e-9
LEAST_SECONDS = 0.2


@dataclass(frozen=True)
class CmdStan:
    """An installation, and the folder that keeps its executables beside copies of their sources."""

    home: Path
    executables: Path

    def build(self, program: Path) -> Path:
        source = program.read_bytes()
        # make and stanc both stumble over spaces and punctuation in a name.
        name = re.sub(r"\W", "_", program.stem, flags=re.ASCII)
        kept = self.executables / f"{name}.stan"
        if kept.exists() and kept.read_bytes() != source:
            kept = self.executables / f"{name}_{hashlib.sha256(source).hexdigest()[:12]}.stan"
        executable = kept.with_suffix("")
        if not (kept.exists() and executable.exists()):
            print(f"building {executable}", file=sys.stderr)
            self.executables.mkdir(parents=True, exist_ok=True)
            kept.write_bytes(source)
            run(["make", executable], self.home)
        return executable

    def gradient_seconds(self, posterior: Posterior, point: Path, scratch: Path) -> float:
        """One draw of static HMC with tiny steps takes a known number of gradients, all at about `point`."""
        one_step = self._draw_seconds(posterior, point, 1, scratch)
        steps, seconds = 1, 0.0
        while seconds < LEAST_SECONDS:
            steps = math.ceil(steps * min(30, 1.25 * LEAST_SECONDS / max(seconds, 1e-3)))
            seconds = self._draw_seconds(posterior, point, steps, scratch) - one_step
        return seconds / (steps - 1)

    def sample_seconds(self, posterior: Posterior, scratch: Path) -> float:
        """The wall time of one process that draws four chains at the defaults."""
        return run(self.sample_command(posterior, 1), scratch).seconds

    def sample_command(self, posterior: Posterior, seed: int, chains: int = 4) -> list[str | Path]:
        return [*self.command(posterior, seed), "sample", f"num_chains={chains}"]

    def command(self, posterior: Posterior, seed: int = 1) -> list[str | Path]:
        data = ["data", f"file={posterior.data}"] if posterior.data else []
        return [self.build(posterior.program), *data, "random", f"seed={seed}", "output", "file=draws.csv", "refresh=0"]

    def _draw_seconds(self, posterior: Posterior, point: Path, steps: int, scratch: Path) -> float:
        # CmdStan rounds int_time / stepsize down.
        sampler = (
            "sample num_warmup=0 num_samples=1 adapt engaged=0 algorithm=hmc engine=static "
            f"int_time={(steps + 0.5) * STEP_SIZE!r} stepsize={STEP_SIZE!r}"
        )
        finished = run([*self.command(posterior), f"init={point}", *sampler.split()], scratch)
        if "about to be rejected" in finished.stdout + finished.stderr:
            raise BenchmarkError("CmdStan left the support, so its time would not be that of a gradient")
        # Its own clock leaves out starting the process and reading the data.
        elapsed = re.search(r"(\S+) seconds \(Sampling\)", finished.stdout)
        if elapsed is None:
            raise BenchmarkError("CmdStan did not report its sampling time")
        return float(elapsed[1])
