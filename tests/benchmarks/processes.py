"""Runs the programs that are timed."""

import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

TIME_LIMIT_SECONDS = 900


class BenchmarkError(Exception):
    """One measurement could not be made."""


@dataclass(frozen=True)
class Finished:
    stdout: str
    stderr: str
    seconds: float


def run(command: Sequence[str | Path], folder: Path | None = None) -> Finished:
    """Runs a command to its end, and raises BenchmarkError unless it succeeds."""
    start = time.perf_counter()
    try:
        result = subprocess.run(
            command, cwd=folder, capture_output=True, errors="replace", timeout=TIME_LIMIT_SECONDS, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BenchmarkError(str(error)) from error
    seconds = time.perf_counter() - start
    if result.returncode != 0:
        reason = result.stderr.strip().partition("\n")[0] or f"exit status {result.returncode}"
        raise BenchmarkError(f"{Path(command[0]).name}: {reason}")
    return Finished(result.stdout, result.stderr, seconds)
