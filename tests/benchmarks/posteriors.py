"""The programs and data that a benchmark runs on."""

import argparse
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
    """Those that CmdStan can run too."""
    programs = sorted(EXAMPLES.glob("*/*.stan"))
    return [example(program.stem) for program in programs if "CmdStan will not run" not in program.read_text()]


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


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """What the comparisons with CmdStan share."""
    build = PROJECT / "build"
    add = parser.add_argument
    add("paths", nargs="*", type=Path, metavar="FILE", help="a .stan program, then its JSON data if it has any")
    add("--list", type=Path, help="a file with one 'PROGRAM [DATA]' a line, relative to itself")
    add("--cmdstan", type=Path, help="the folder of CmdStan as installed, which holds its makefile")
    add("--executables", type=Path, default=build / "cmdstan", help="where CmdStan's models are built and kept")
    add("--binaries", type=Path, default=build / "bin", help="the folder of credence-cli and credence-time-model")


def from_arguments(arguments: argparse.Namespace) -> list[Posterior]:
    listed = from_paths(arguments.paths) + (from_list(arguments.list) if arguments.list else [])
    return listed or examples()
