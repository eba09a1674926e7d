"""Records CmdStan 2.39's log densities and gradients for the programs here, in cmdstan.json.

Usage: record.py FOLDER NAME..., where FOLDER holds the executables of the named programs.
"""

import json
import math
import re
import subprocess
import sys
import tempfile
from pathlib import Path


def rows_of(executable, arguments, folder):
    subprocess.run([executable, *arguments.split()], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return Path(folder, "output.csv").read_text().splitlines()


def record(executable):
    with tempfile.TemporaryDirectory() as folder:
        diagnosis = rows_of(executable, "diagnose test=gradient error=1e9 init=0.1 random seed=1", folder)
        dimension = sum(bool(re.match(r"#\s+\d+\s", row)) for row in diagnosis)
        points = [[0.5 * math.sin(1.7 * i + phase) for i in range(dimension)] for phase in (1, 2, 4)]
        Path(folder, "points.json").write_text(json.dumps({"params_r": points}))
        rows = rows_of(executable, "log_prob unconstrained_params=points.json output sig_figs=15", folder)
    return [[float(number) for number in row.split(",")] for row in [row for row in rows if row[0] != "#"][1:]]


lines = [f'"{name}": {json.dumps(record(Path(sys.argv[1], name).resolve()))}' for name in sys.argv[2:]]
Path(__file__).with_name("cmdstan.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
