#!/usr/bin/env python3
"""Times the summary beside ArviZ's, and the window on large traces. See README.md."""

import argparse
import importlib
import json
import os
import resource
import tempfile
import time
from pathlib import Path
from typing import Any

from processes import run
from traces import write_wide_csv

# Loaded by name, since these packages come without the types that mypy would ask for.
numpy: Any = importlib.import_module("numpy")
xarray: Any = importlib.import_module("xarray")

PARTS = ("summary", "open", "pan")


def write_trace(path: Path, draws: int, quantities: int) -> Any:
    """Four chains of mildly correlated draws, in the layout that xarray chooses. An existing file is kept."""
    is_zarr = path.suffix == ".zarr"
    if path.exists():
        return xarray.open_dataset(path, group="posterior", engine="zarr" if is_zarr else "h5netcdf")
    values = numpy.random.default_rng(1).standard_normal((4, draws, quantities))
    for draw in range(1, min(draws, 25_000)):
        values[:, draw] += 0.3 * values[:, draw - 1]
    posterior = xarray.Dataset(
        {"x": (("chain", "draw", "x_dim_0"), values)}, {"chain": range(4), "draw": numpy.arange(draws)}
    )
    if is_zarr:
        posterior.to_zarr(path, group="posterior")
    else:
        posterior.to_netcdf(path, group="posterior", engine="h5netcdf")
    return posterior


def summary_seconds(program: Path, trace: Path) -> float:
    """The least processor time of three whole processes: reading, summarising, judging and printing."""
    times = []
    for _ in range(3):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        run([program, "summary", trace, "--threads", "1", "--json"])
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return min(times)


def time_summary(programs: Path, folder: Path) -> None:
    arviz: Any = importlib.import_module("arviz")
    posterior = write_trace(folder / "small.nc", 1000, 2000).load()
    arviz.summary(posterior.isel(x_dim_0=slice(5)))
    start = time.process_time()
    arviz.summary(posterior)
    theirs = time.process_time() - start
    ours = summary_seconds(programs / "credence-cli", folder / "small.nc")
    print(f"2,000 x 4 x 1,000: ArviZ {arviz.__version__} {theirs:.2f} s, Credence {ours:.3f} s: {theirs / ours:.1f}x")
    for name, draws, quantities in (("wide.nc", 1000, 20_000), ("long.nc", 10_000, 2000)):
        write_trace(folder / name, draws, quantities)
        larger = summary_seconds(programs / "credence-cli", folder / name)
        print(f"{quantities:,} x 4 x {draws:,}: {larger:.2f} s, {larger / ours:.1f} times as long")


def time_window(programs: Path, mode: str, trace: Path, scale: int = 1) -> None:
    os.environ["QT_SCALE_FACTOR"] = str(scale)
    if "DISPLAY" not in os.environ:
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    figures = json.loads(run([programs / "credence-time-window", mode, trace]).stdout)
    print(f"{mode} {trace.name} at {100 * scale}%: {figures}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append", help="run this part; may be repeated")
    parser.add_argument("--programs", type=Path, default=Path(__file__).resolve().parents[2] / "build" / "bin")
    parser.add_argument("--keep", type=Path, help="keep the traces (6 GB) in this folder, and use them again")
    options = parser.parse_args()
    parts = options.only or PARTS
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        if "summary" in parts:
            time_summary(options.programs, folder)
        for name in ("large.zarr", "large.nc") if "open" in parts else ():
            write_trace(folder / name, 2500, 25_000)
            time_window(options.programs, "open", folder / name)
            time_window(options.programs, "cancel", folder / name)
        if "open" in parts:
            write_wide_csv(folder / "wide.csv", "chain,draw", "x{}".format, "0,{}".format)
            time_window(options.programs, "open", folder / "wide.csv")
        for scale in (1, 2) if "pan" in parts else ():
            write_trace(folder / "chains.nc", 250_000, 3)
            time_window(options.programs, "pan", folder / "chains.nc", scale)


if __name__ == "__main__":
    main()
