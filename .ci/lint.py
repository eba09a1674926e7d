#!/usr/bin/env python3
"""Checks formatting and runs the linters, over the whole checkout or over the given files."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tidy import Tidy

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "credence"
CLANG_FORMAT = "clang-format-16"


def project_files() -> list[Path]:
    """What git tracks or would track."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    listing = subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout
    return sorted({ROOT / name for name in listing.split("\0") if (ROOT / name).is_file()})


def is_shell_script(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix == ".sh" or file.readline(100).startswith(b"#!/usr/bin/env bash")


def passes(command: list[str], files: list[Path]) -> bool:
    if not files:
        return True
    print(f"{' '.join(command)}: {len(files)} files", flush=True)
    if shutil.which(command[0]) is None:
        print(f"error: {command[0]} is not installed; .ci/run installs it")
        return False
    names = [os.path.relpath(file, ROOT) for file in files]
    return subprocess.run(command + names, cwd=ROOT, check=False).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="files or folders (default: everything)")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder")
    parser.add_argument("--jobs", "-j", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--format", action="store_true", help="reformat the files before checking them")
    arguments = parser.parse_args()

    os.environ["PATH"] = f"{CACHE / 'tools' / 'bin'}{os.pathsep}{os.environ['PATH']}"
    files = project_files()
    if arguments.paths:
        wanted = [path.resolve() for path in arguments.paths]
        for path in wanted:
            if not any(file.is_relative_to(path) for file in files):
                parser.error(f"{path} holds none of the project's files")
        files = [file for file in files if any(file.is_relative_to(path) for path in wanted)]
    cpp = [file for file in files if file.suffix in (".cpp", ".h")]
    python = [file for file in files if file.suffix == ".py"]
    typed = [file for file in python if not file.is_relative_to(ROOT / "tests") and not file.stem.endswith("_test")]

    results = [
        passes([CLANG_FORMAT, "-i"] if arguments.format else [CLANG_FORMAT, "--dry-run", "--Werror"], cpp),
        passes(["ruff", "format"] if arguments.format else ["ruff", "format", "--check"], python),
        passes(["ruff", "check"], python),
        passes(["mypy", "--strict"], typed),
        passes(["shellcheck", "--external-sources"], [file for file in files if is_shell_script(file)]),
        not cpp or Tidy(ROOT, arguments.build.resolve(), CACHE / "lint", arguments.jobs).check(cpp).passed,
    ]
    print("Lint passed" if all(results) else "Lint failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
