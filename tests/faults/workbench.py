"""A scratch folder with an awkward name, and credence-cli."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CLI = Path(os.environ.get("CREDENCE_BIN_DIR", ROOT / "build/bin")) / "credence-cli"


class Workbench(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="où ça ")))

    def started(self, *arguments):
        return subprocess.Popen([CLI, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)

    def finished(self, status, arguments, options):
        process = subprocess.run([CLI, *arguments], capture_output=True, text=True, check=False, **options)
        self.assertEqual(process.returncode, status, process.stderr[:2000])
        return process

    def succeed(self, *arguments, **options):
        """Returns the standard output."""
        return self.finished(0, arguments, options).stdout

    def fail_with(self, *arguments, status=1, **options):
        """Returns the message."""
        return self.finished(status, arguments, options).stderr
