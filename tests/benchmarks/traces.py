#!/usr/bin/python3
"""Times the opening of large traces, beside xarray and pandas, and measures its memory.

The traces are written by xarray as ArviZ would, so they need Debian's Python with the test packages.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

CHAINS = 4
DRAWS = 1000
CSV_COLUMNS = 100_000
CSV_ROWS = 10

# It runs in a process of its own, because a child's peak memory starts at its parent's.
WRITE = f"""
import sys, numpy as np, xarray as xr
path, width = sys.argv[1], int(sys.argv[2])
random = np.random.default_rng(1)
shape = ({CHAINS}, {DRAWS})
posterior = xr.Dataset(
    {{"mu": (("chain", "draw"), random.normal(size=shape)),
     "theta": (("chain", "draw", "site"), random.normal(size=(*shape, width)))}},
    {{"chain": range(shape[0]), "draw": range(shape[1]), "site": range(width)}})
if path.endswith(".zarr"):
    posterior.to_zarr(path, group="posterior")
else:
    encoding = {{"theta": {{"zlib": True, "complevel": 1}}}} if "deflated" in path else None
    posterior.to_netcdf(path, group="posterior", engine="h5netcdf", encoding=encoding)
"""

READ_WITH_XARRAY = """
import sys, xarray as xr
path = sys.argv[1]
posterior = xr.open_dataset(path, group="posterior", engine="zarr" if path.endswith(".zarr") else "h5netcdf")
print(float(posterior.theta[:, :, 0].mean()))
"""

READ_WITH_PANDAS = "import sys, pandas; print(pandas.read_csv(sys.argv[1], comment='#').iloc[:, 2].mean())"


@dataclass(frozen=True)
class Measured:
    stdout: str
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def measure(command: Sequence[str | Path]) -> Measured:
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            sys.exit(f"{command[0]} failed with status {process.returncode}")
        output.seek(0)
        return Measured(output.read(1 << 16), seconds, usage.ru_maxrss / 1024)


def compare(cli: Path, path: Path, label: str, peer: str, peer_script: str) -> None:
    """Both open the file and take the mean of one quantity, which must agree."""
    ours = measure([cli, "summary", path, "--var", label, "--json"])
    theirs = measure([sys.executable, "-c", peer_script, path])
    if abs(json.loads(ours.stdout)["rows"][0]["mean"] - float(theirs.stdout)) > 1e-9:
        sys.exit(f"{path.name}: the means differ")
    print(f"{path.name}: one quantity in {ours}; {peer} {theirs}; ratio {theirs.seconds / ours.seconds:.1f}")


def write_wide_csv(path: Path, start: str, name: Callable[[int], str], lead: Callable[[int], str]) -> None:
    with path.open("w") as file:
        print(start, *map(name, range(1, CSV_COLUMNS + 1)), sep=",", file=file)
        for row in range(CSV_ROWS):
            values = (f"{(row * 7919 + i * 104729) % 1000003 / 1e5:.6g}" for i in range(CSV_COLUMNS))
            print(lead(row), *values, sep=",", file=file)


def time_wide_tables(cli: Path, folder: Path) -> None:
    write_wide_csv(folder / "cmdstan.csv", "# stan_version_major = 2\nlp__,accept_stat__", "x.{}".format, "{},1".format)
    write_wide_csv(folder / "vector.csv", "chain,draw", "x[{}]".format, "0,{}".format)
    write_wide_csv(folder / "scalars.csv", "chain,draw", "x{}".format, "0,{}".format)
    for name, label in ("cmdstan.csv", "x[1]"), ("vector.csv", "x[1]"), ("scalars.csv", "x1"):
        compare(cli, folder / name, label, "pandas", READ_WITH_PANDAS)


def time_large_traces(cli: Path, folder: Path, gigabytes: float, summarise: bool) -> None:
    width = round(gigabytes * 2**30 / (8 * CHAINS * DRAWS))
    for name in "blosc.zarr", "plain.nc", "deflated.nc":
        path = folder / f"{gigabytes:g}GB-{name}"
        if not path.exists():
            subprocess.run([sys.executable, "-c", WRITE, path, str(width)], check=True)
        compare(cli, path, "theta[0]", "xarray", READ_WITH_XARRAY)
        if summarise:
            print(f"{path.name}: all {width + 1} quantities in {measure([cli, 'summary', path, '--json'])}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cli", type=Path, default=Path("build/bin/credence-cli"))
    parser.add_argument("--gigabytes", type=float, default=2, help="the size of each large trace; 0 skips them")
    parser.add_argument("--folder", type=Path, help="keep the traces here, and use those that are there")
    parser.add_argument("--no-summary", action="store_true", help="skip the summary of every quantity")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        time_wide_tables(options.cli, folder)
        if options.gigabytes > 0:
            time_large_traces(options.cli, folder, options.gigabytes, not options.no_summary)


if __name__ == "__main__":
    main()
