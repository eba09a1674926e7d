"""Records CmdStan 2.39's log densities and gradients for the programs here, in cmdstan.json.

Usage: record.py FOLDER, where FOLDER holds their executables.
"""

import json
import math
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
GIVEN = {"1": 2, "2": [{"1": 0.5, "2": [1, 2]}, {"1": -1.5, "2": [0.25, 4]}]}
# Past 192 rows, a product takes more than one panel.
LARGE = {1, 2, 3, 7, 8, 9, 15}


def cases(name):
    count = len(re.findall(r"if \(which ==", (HERE / f"{name}.stan").read_text()))
    for which in range(1, count + 1):
        if name == "matrices":
            for n in (3, 29, 203) if which in LARGE else (3, 29):
                yield {"which": which, "n": n}, 3
        else:
            yield ({"which": which, "given": GIVEN}, 63) if name == "types" else ({"which": which}, 3)


def record(executable, data, dimension):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "data.json").write_text(json.dumps(data))
        point = [0.5 * math.sin(1.7 * i + 1) for i in range(dimension)]
        Path(folder, "point.json").write_text(json.dumps({"params_r": point}))
        arguments = "log_prob unconstrained_params=point.json data file=data.json output sig_figs=15"
        subprocess.run([executable, *arguments.split()], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        rows = [row for row in Path(folder, "output.csv").read_text().splitlines() if not row.startswith("#")]
    return [float(number) for number in rows[1].split(",")]


def main():
    lines = []
    for name in ("matrices", "solvers", "types"):
        for data, dimension in cases(name):
            expected = record(Path(sys.argv[1], name).resolve(), data, dimension)
            lines.append(json.dumps({"program": name, "data": json.dumps(data), "expected": expected}))
    (HERE / "cmdstan.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")


main()
