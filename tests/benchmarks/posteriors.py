"""The programs and data that a benchmark runs on."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from processes import BenchmarkError

PROJECT = Path(__file__).resolve().parents[2]
EXAMPLES = PROJECT / "resources" / "examples"


@dataclass(frozen=True)
class Posterior:
    program: Path
    data: Path | None = None

    @property
    def name(self) -> str:
        if self.data is None or self.data.stem == self.program.stem:
            return self.program.stem
        return f"{self.data.stem}-{self.program.stem}"


def example(name: str) -> Posterior:
    return Posterior(EXAMPLES / name / f"{name}.stan", EXAMPLES / name / f"{name}.json")


def examples() -> list[Posterior]:
    return [example(program.stem) for program in sorted(EXAMPLES.glob("*/*.stan"))]


def from_paths(paths: Sequence[Path]) -> list[Posterior]:
    """Each .stan file starts a posterior, and may be followed by its data."""
    posteriors: list[Posterior] = []
    for path in paths:
        if not path.is_file():
            raise BenchmarkError(f"{path} is not a file")
        if path.suffix == ".stan":
            posteriors.append(Posterior(path.resolve()))
        elif posteriors and posteriors[-1].data is None:
            posteriors[-1] = Posterior(posteriors[-1].program, path.resolve())
        else:
            raise BenchmarkError(f"{path} does not follow a .stan program")
    return posteriors


def from_list(path: Path) -> list[Posterior]:
    """One `PROGRAM [DATA]` a line, relative to the list, with a shell's quotes and comments."""
    posteriors: list[Posterior] = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), start=1):
        try:
            posteriors += from_paths([path.parent / word for word in shlex.split(line, comments=True)])
        except (BenchmarkError, ValueError) as error:
            raise BenchmarkError(f"{path}:{number}: {error}") from error
    return posteriors
