"""Runs clang-tidy on the sources whose inputs have changed since they last passed.

A pass is an empty file named after a hash of the tool's version, its configuration, the compile command, and the
source with every header that it includes. Paths are hashed relative to the checkout, so checkouts share passes.

Most of the time goes to the standard library's and Qt's headers, so sources with the same flags are read as one. A
source that fails in company, perhaps only by sharing a private name, is judged alone.
"""

import hashlib
import json
import re
import shlex
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

CLANG_TIDY = "clang-tidy-16"
SCAN_DEPS = "clang-scan-deps-16"
# The commands are g++'s. Highway would have each kernel parsed once per instruction set, to find the same things.
EXTRA_FLAGS = ["-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument", "-DHWY_COMPILE_ONLY_STATIC"]
BATCH_SIZE = 12
UNUSED_PASS_SECONDS = 60 * 24 * 3600


@dataclass
class Outcome:
    checked: list[Path] = field(default_factory=list)
    failed: list[Path] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return not self.failed


class Tidy:
    def __init__(self, root: Path, build: Path, cache: Path, jobs: int) -> None:
        self.root = root
        self.build = build
        self.cache = cache
        self.jobs = jobs
        database = build / "compile_commands.json"
        if not database.is_file():
            raise SystemExit(f"error: {database} is missing; build first")
        self.entries: dict[Path, dict[str, str]] = {
            Path(entry["file"]).resolve(): entry for entry in json.loads(database.read_text())
        }
        self.digests: dict[Path, str] = {}

    def check(self, files: list[Path]) -> Outcome:
        """Headers are checked through the sources that include them."""
        outcome = Outcome()
        sources = [file for file in files if file.suffix == ".cpp"]
        for source in sources:
            if source not in self.entries:
                print(f"error: {source} is not in {self.build}/compile_commands.json; configure again")
                outcome.failed.append(source)
        inputs = self.scan([source for source in sources if source in self.entries])
        self.cover_headers([file for file in files if file.suffix == ".h"], inputs)

        version = subprocess.run([CLANG_TIDY, "--version"], check=True, capture_output=True, text=True).stdout
        # Later lines name this machine's processor.
        version = version.splitlines()[0]
        self.cache.mkdir(parents=True, exist_ok=True)
        stamps = {source: self.cache / self.key(source, inputs[source], version) for source in inputs}
        for source, stamp in stamps.items():
            if stamp.exists():
                stamp.touch()
            else:
                outcome.checked.append(source)
        print(f"{CLANG_TIDY}: {len(outcome.checked)} files, {len(inputs) - len(outcome.checked)} unchanged", flush=True)

        def lint(batch: list[Path]) -> None:
            failed = self.failures(batch)
            outcome.failed.extend(failed)
            for source in set(batch).difference(failed):
                # A file that could not be scanned, or was edited meanwhile, has passed as something else than its key.
                if inputs[source] and all(self.digest(file) == read_digest(file) for file in inputs[source]):
                    stamps[source].touch()

        with ThreadPoolExecutor(self.jobs) as pool:
            list(pool.map(lint, self.batches(outcome.checked)))
        self.forget_unused_passes()
        return outcome

    def cover_headers(self, headers: list[Path], inputs: dict[Path, list[Path]]) -> None:
        """Adds to `inputs` the cheapest source for each header that none of its sources includes."""
        uncovered = set(headers).difference(*inputs.values())
        if not uncovered:
            return
        others = self.scan([file for file in self.entries if file not in inputs and self.build not in file.parents])
        for source in sorted(others, key=lambda source: len(others[source])):
            if uncovered.intersection(others[source]):
                uncovered.difference_update(others[source])
                inputs[source] = others[source]
        for header in sorted(uncovered):
            print(f"warning: no source includes {header}, so it is not checked")

    def scan(self, sources: list[Path]) -> dict[Path, list[Path]]:
        """Every file that each source reads; none for a source that cannot be preprocessed."""
        inputs: dict[Path, list[Path]] = {source: [] for source in sources}
        entries = [self.entries[source] for source in sources]
        entries = [entry | {"command": f"{entry['command']} {shlex.join(EXTRA_FLAGS)}"} for entry in entries]
        with tempfile.NamedTemporaryFile("w", suffix=".json") as database:
            json.dump(entries, database)
            database.flush()
            command = [SCAN_DEPS, f"--compilation-database={database.name}", f"-j={self.jobs}"]
            rules = subprocess.run(command, check=False, capture_output=True, text=True).stdout
        resolved: dict[str, Path] = {}
        for rule in rules.replace("\\\n", " ").splitlines():
            names = shlex.split(rule.partition(": ")[2]) if "\\" in rule else rule.split()[1:]
            resolved |= {name: Path(name).resolve() for name in names if name not in resolved}
            inputs[resolved[names[0]]] = [resolved[name] for name in names]
        return inputs

    def key(self, source: Path, inputs: list[Path], version: str) -> str:
        lines = [version, *EXTRA_FLAGS, self.entries[source]["command"]]
        lines += [f"{file} {self.digest(file)}" for file in self.configurations(source) + inputs]
        return hashlib.sha256("\n".join(lines).replace(str(self.root), "").encode()).hexdigest()

    def digest(self, file: Path) -> str:
        if file not in self.digests:
            self.digests[file] = read_digest(file)
        return self.digests[file]

    def batches(self, sources: list[Path]) -> list[list[Path]]:
        alike: dict[tuple[str | Path, ...], list[Path]] = {}
        for source in sorted(sources):
            flags = [word for word in shlex.split(self.entries[source]["command"]) if source.name not in word]
            alike.setdefault((*flags, *self.configurations(source)), []).append(source)
        return [group[at : at + BATCH_SIZE] for group in alike.values() for at in range(0, len(group), BATCH_SIZE)]

    def failures(self, batch: list[Path]) -> list[Path]:
        start = time.monotonic()
        *others, last = batch
        flags = [*EXTRA_FLAGS, *(f"-include{source}" for source in others)]
        command = [CLANG_TIDY, "--quiet", "-p", str(self.build), *(f"--extra-arg={flag}" for flag in flags), str(last)]
        result = subprocess.run(command, check=False, capture_output=True, text=True, errors="replace")
        # A configuration that cannot be parsed is only mentioned, and the defaults are used.
        passed = result.returncode == 0 and "Error parsing" not in result.stderr
        report = f"{time.monotonic() - start:5.1f} s  {batch[0].relative_to(self.root)}"
        if passed:
            print(f"ok     {report}{f' and {len(others)} more' if others else ''}", flush=True)
            return []
        if not others:
            print(f"FAILED {report}\n{result.stdout}{result.stderr}", flush=True)
            return batch
        named = {(self.build / name).resolve() for name in re.findall(r"^(.+?):\d+:\d+: error", result.stdout, re.M)}
        suspects = [source for source in batch if source in named] or batch
        rest = [source for source in batch if source not in suspects]
        return [source for part in [*([one] for one in suspects), rest] if part for source in self.failures(part)]

    def configurations(self, source: Path) -> list[Path]:
        folders = [folder for folder in source.parents if folder.is_relative_to(self.root)]
        return [folder / ".clang-tidy" for folder in folders if (folder / ".clang-tidy").is_file()]

    def forget_unused_passes(self) -> None:
        for stamp in self.cache.iterdir():
            if stamp.stat().st_mtime < time.time() - UNUSED_PASS_SECONDS:
                stamp.unlink(missing_ok=True)


def read_digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()
