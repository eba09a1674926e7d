"""The lint cache must never hide a finding."""

import contextlib
import io
import json
import shlex
import shutil
import tempfile
import unittest
from pathlib import Path

from tidy import Tidy

CONFIGURATION = "Checks: '-*,{}'\nWarningsAsErrors: '*'\nHeaderFilterRegex: '.*'\n"
FINDING = "inline int* nothing() { return 0; }\n"


class CacheTest(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.root = self.scratch / "a checkout"
        (self.root / "build").mkdir(parents=True)
        self.write(".clang-tidy", CONFIGURATION.format("modernize-use-nullptr"))
        self.write("shared.h", f"#ifdef FAULT\n{FINDING}#endif\n")
        self.write("user.cpp", '#include "shared.h"\ntypedef int Number;\n')
        self.write("other.cpp", "int answer() { return 42; }\n")
        self.configure()
        self.assertEqual(self.lint(), (["other.cpp", "user.cpp"], []))

    def write(self, name, text):
        (self.root / name).write_text(text)

    def configure(self, *flags):
        entries = [
            {"directory": str(self.root), "file": str(file), "command": shlex.join(["g++", *flags, "-c", str(file)])}
            for file in self.root.glob("*.cpp")
        ]
        self.write("build/compile_commands.json", json.dumps(entries))

    def lint(self, names=("other.cpp", "user.cpp")):
        tidy = Tidy(self.root, self.root / "build", self.scratch / "cache", jobs=2)
        with contextlib.redirect_stdout(io.StringIO()):
            outcome = tidy.check([self.root / name for name in names])
        return sorted(file.name for file in outcome.checked), sorted(file.name for file in outcome.failed)

    def test_skips_what_passed_even_in_another_checkout(self):
        self.assertEqual(self.lint(), ([], []))
        self.root = shutil.copytree(self.root, self.scratch / "another checkout")
        self.configure()
        self.assertEqual(self.lint(), ([], []))

    def test_sees_a_changed_header_until_it_is_fixed(self):
        self.write("shared.h", FINDING)
        self.assertEqual(self.lint(), (["user.cpp"], ["user.cpp"]))
        self.assertEqual(self.lint(["shared.h"]), (["user.cpp"], ["user.cpp"]))

    def test_sees_a_finding_in_any_source_of_a_batch(self):
        self.write("other.cpp", FINDING)
        self.write("user.cpp", "int changed;\n")
        self.assertEqual(self.lint(), (["other.cpp", "user.cpp"], ["other.cpp"]))

    def test_lets_sources_share_a_private_name(self):
        for name in ("other", "user"):
            self.write(f"{name}.cpp", f"static int one() {{ return 1; }}\nint {name}() {{ return one(); }}\n")
        self.assertEqual(self.lint(), (["other.cpp", "user.cpp"], []))

    def test_sees_changed_flags(self):
        self.configure("-DFAULT")
        self.assertEqual(self.lint()[1], ["user.cpp"])

    def test_sees_a_changed_configuration(self):
        self.write(".clang-tidy", CONFIGURATION.format("modernize-use-using"))
        self.assertEqual(self.lint()[1], ["user.cpp"])

    def test_fails_on_a_broken_configuration(self):
        self.write(".clang-tidy", "Checks: [\n")
        self.assertEqual(self.lint()[1], ["other.cpp", "user.cpp"])

    def test_fails_on_a_missing_header_or_a_source_outside_the_build(self):
        (self.root / "shared.h").unlink()
        self.write("new.cpp", "")
        self.assertEqual(self.lint(["new.cpp", "user.cpp"])[1], ["new.cpp", "user.cpp"])


if __name__ == "__main__":
    unittest.main()
