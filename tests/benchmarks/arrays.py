#!/usr/bin/env python3
"""Times .npy to Zarr, plain and normalised, beside dask with the same chunks, codec and level.

It needs dask, zarr and NumPy in the Python that runs it. They are only imported in child processes, because a
child's peak memory would otherwise count its parent's.
"""

import argparse
import importlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

Result = TypeVar("Result")

COLUMNS = 4096
ROWS_PER_GIB = 2**30 // (4 * COLUMNS)
CHUNKS = (64, COLUMNS)
# dask's speed depends on the size of its tasks, so it gets the best of these. The larger is its default, 128 MiB.
TASK_ROWS = (1024, 8192)
LEVELS = {"blosc-lz4": 5, "blosc-zstd": 5, "zstd": 3, "gzip": 4}


def in_child(function: Callable[..., Result], *arguments: object) -> Result:
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def write_input(path: Path, rows: int) -> None:
    numpy = importlib.import_module("numpy")
    block = numpy.random.default_rng(1).normal(100, 15, (1024, COLUMNS)).astype("f4")
    with path.open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (rows, COLUMNS)}
        numpy.lib.format.write_array_header_1_0(file, header)
        for first in range(0, rows, len(block)):
            file.write(numpy.roll(block, first + 1)[: rows - first].data)
        os.fsync(file)


def compressor(codec: str) -> Any:
    numcodecs = importlib.import_module("numcodecs")
    if codec.startswith("blosc"):
        return numcodecs.Blosc(codec.removeprefix("blosc-"), LEVELS[codec], shuffle=1)
    return (numcodecs.Zstd if codec == "zstd" else numcodecs.GZip)(LEVELS[codec])


def time_dask(source: Path, output: Path, codec: str, normalize: bool, task_rows: int) -> float:
    """Leaves out the start of Python and its imports."""
    numpy, zarr, dask_array = map(importlib.import_module, ("numpy", "zarr", "dask.array"))
    version = {"zarr_format": 2} if int(zarr.__version__.split(".")[0]) >= 3 else {}
    encoder = compressor(codec)
    start = time.perf_counter()
    mapped = numpy.load(source, mmap_mode="r")

    # from_array would first copy the whole file into memory.
    def load(block_id: tuple[int, int]) -> Any:
        return mapped[block_id[0] * task_rows : (block_id[0] + 1) * task_rows]

    blocks = dask_array.core.normalize_chunks((task_rows, COLUMNS), mapped.shape)
    values = dask_array.map_blocks(load, chunks=blocks, dtype="f4", meta=numpy.empty((0, 0), "f4"))
    if normalize:
        mean, sd = dask_array.compute(values.mean(), values.std())
        values = (values - mean) / sd
    stored = zarr.create(mapped.shape, chunks=CHUNKS, dtype="f4", compressor=encoder, store=str(output), **version)
    dask_array.store(values, stored, lock=False)
    return time.perf_counter() - start


def largest_difference(first: Path, second: Path) -> float:
    zarr = importlib.import_module("zarr")
    a, b = (zarr.open(str(path), mode="r") for path in (first, second))
    return max(float(abs(a[row : row + 1024] - b[row : row + 1024]).max()) for row in range(0, a.shape[0], 1024))


def time_credence(cli: Path, source: Path, output: Path, codec: str, normalize: bool) -> tuple[float, float]:
    """Seconds for the whole process, and its peak resident megabytes."""
    options = ["--chunks", "{},{}".format(*CHUNKS), "--compress", codec, "--level", str(LEVELS[codec])]
    start = time.perf_counter()
    command = [str(cli), "convert", str(source), str(output), *options, *(["--normalize"] if normalize else [])]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status != 0:
        sys.exit("credence-cli failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def fresh(path: Path) -> Path:
    shutil.rmtree(path, ignore_errors=True)
    return path


def compare(arguments: argparse.Namespace, folder: Path, gib: float, with_dask: bool) -> None:
    source, ours, theirs = folder / "in.npy", folder / "credence.zarr", folder / "dask.zarr"
    in_child(write_input, source, int(gib * ROWS_PER_GIB))
    for normalize in False, True:
        runs, dask_runs = [], []
        for _ in range(arguments.repeat if with_dask else 1):
            runs.append(time_credence(arguments.cli, source, fresh(ours), arguments.codec, normalize))
            for task_rows in TASK_ROWS if with_dask else ():
                dask_runs.append(in_child(time_dask, source, fresh(theirs), arguments.codec, normalize, task_rows))
        seconds, megabytes = min(run[0] for run in runs), max(run[1] for run in runs)
        line = (
            f"{gib:5g} GiB {'normalised' if normalize else 'plain':10}  Credence {seconds:6.2f} s {megabytes:4.0f} MB"
        )
        if with_dask:
            difference = in_child(largest_difference, ours, theirs)
            line += f"  dask {min(dask_runs):6.2f} s  ratio {min(dask_runs) / seconds:4.2f}  differ by {difference:.1g}"
        print(line, flush=True)
    fresh(theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cli", type=Path, default=Path(__file__).resolve().parents[2] / "build/bin/credence-cli")
    parser.add_argument("--gib", type=float, default=1, help="the size that is timed against dask")
    parser.add_argument("--large-gib", type=float, default=10, help="a size for memory alone; 0 leaves it out")
    parser.add_argument("--codec", choices=LEVELS, default="blosc-lz4")
    parser.add_argument("--repeat", type=int, default=3, help="the best time of this many counts")
    parser.add_argument("--folder", type=Path, help="on a disk with room for twice the larger size")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        compare(arguments, Path(folder), arguments.gib, with_dask=True)
        if arguments.large_gib > 0:
            compare(arguments, Path(folder), arguments.large_gib, with_dask=False)


if __name__ == "__main__":
    main()
