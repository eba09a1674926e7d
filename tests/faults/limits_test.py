#!/usr/bin/env python3
"""Input just past the limits in the manual is refused under a memory cap of 1 GB. It prints how long each takes."""

import json
import os
import resource
import struct
import time
import unittest

from workbench import Workbench

NORMAL = "parameters { real x; } model { x ~ std_normal(); }"


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))


def npy(descr, shape):
    header = repr({"descr": descr, "fortran_order": False, "shape": shape}).encode() + b"\n"
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + bytes(8)


def zarray(shape, chunks, compressor=None):
    layout = {"shape": shape, "chunks": chunks, "dtype": "<f8", "order": "C", "compressor": compressor}
    return json.dumps(layout | {"zarr_format": 2, "fill_value": 0, "filters": None})


class LimitsTest(Workbench):
    def write(self, name, content, size=None):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        if size:
            os.truncate(path, size)
        return path

    def refused(self, limit, words, *arguments, status=1):
        with self.subTest(limit):
            start = time.monotonic()
            message = self.fail_with(*arguments, status=status, preexec_fn=cap_memory)
            print(f"{time.monotonic() - start:5.2f} s  {limit}")
            self.assertIn(words, message[:2000])

    def test_programs(self):
        def derived(statements):
            return f"transformed data {{ {statements} }} {NORMAL}"

        overloads = [
            f"real f(array[{',' * (n % 8)}] real a{''.join(f', int b{k}' for k in range(n // 8))}) {{ return 1; }}"
            for n in range(101)
        ]
        for n in range(251):
            self.write(f"part{n}.stan", "")
        for limit, words, text in [
            ("size of a program", "larger than 4 MiB", NORMAL + " " * (4 << 20)),
            ("nesting", "more than 250 deep", derived(f"real a = {'(' * 251}1{')' * 251};")),
            ("terms of a sum", "more than 1000 operations", derived(f"real a = 1{' + 1' * 1001};")),
            ("definitions of a name", "more than 100 definitions", f"functions {{ {' '.join(overloads)} }} {NORMAL}"),
            ("an int literal", "larger than 2147483647", derived("int a = 2147483648;")),
            ("included files", "more than 250 files", "".join(f"#include part{n}.stan\n" for n in range(251)) + NORMAL),
            ("a loop that stands still", "never reaches its exit", derived("while (1) {}")),
            ("passes through a loop", "has run 100000000 times", derived("real n = 1; while (n) n += 1;")),
            (
                "recursion",
                "recursion is too deep",
                "functions { int f(int n) { return f(n + 1); } }" + derived("int a = f(1);"),
            ),
            (
                "a table of integers",
                "depend on each other",
                "parameters { array[21] int<lower=0, upper=1> z; } model { 1 ~ normal(sum(z), 1); }",
            ),
            ("dimensions", "at most 9 dimensions", derived(f"array[{', '.join('1' * 10)}] real a;")),
            ("elements", "at most 134217727 elements", derived("vector[134217728] a;")),
        ]:
            self.refused(limit, words, "check", self.write("model.stan", text))

    def test_data(self):
        model = self.write("model.stan", "data { real y; }" + NORMAL)
        for limit, words, data in [
            ("a text file", "larger than 2 GiB", self.write("data.csv", "y\n" + "1\n" * 10**5, size=(2 << 30) + 1)),
            ("a range in an R dump", "from 0 to 100000000", self.write("data.R", "y <- 1:100000001")),
        ]:
            self.refused(limit, words, "check", model, "--data", data)

    def test_settings(self):
        sample = ["sample", self.write("model.stan", NORMAL), "--output", self.folder / "run"]
        self.refused("chains", "between 1 and 1024", *sample, "--chains", "1025", status=2)
        self.refused("tree depth", "between 1 and 30", *sample, "--max-depth", "31", status=2)

    def test_arrays(self):
        self.refused("axes", "more than 64 axes", "show", self.write("a.npy", npy("<f8", (1,) * 65)))
        self.refused("a string", "U1048577 is not supported", "show", self.write("a.npy", npy("<U1048577", (0,))))
        for depth in range(66):
            self.write("deep.zarr/" + "g/" * depth + ".zgroup", '{"zarr_format": 2}')
        self.refused("depth of groups", "more than 64 deep", "show", self.folder / "deep.zarr")
        size = (1 << 28) + 1
        self.write("chunk.zarr/0", "x")
        store = self.write("chunk.zarr/.zarray", zarray([size], [size], {"id": "zlib", "level": 1})).parent
        self.refused("a decoded chunk", "limit of 2 GiB", "show", store, "--slice", "0", "--values")
        store = self.write("long.zarr/.zarray", zarray([10**8 + 1], [1000])).parent
        self.refused(
            "chunks written", "more than 100000000", "convert", store, self.folder / "out.zarr", "--chunks", "1"
        )

    def test_traces(self):
        for limit, words, shape in [
            ("chains of a trace", "chains are beyond the limit of 100000", [10**5 + 1, 10]),
            ("draws of a trace", "beyond the limit of 1000000000", [1, 10**9 + 1]),
            ("elements of a variable", "limit of 100000000 elements", [1, 10, 10**8 + 1]),
            ("draws in a summary", "at most 100000000 draws", [1, 10**8 + 1]),
            ("quantities in a summary", "at most 20000000 quantities", [1, 10, 2 * 10**7 + 1]),
        ]:
            self.write("t.zarr/.zgroup", '{"zarr_format": 2}')
            self.write("t.zarr/posterior/.zgroup", '{"zarr_format": 2}')
            self.write("t.zarr/posterior/x/.zarray", zarray(shape, [1] + [1000] * (len(shape) - 1)))
            self.write(
                "t.zarr/posterior/x/.zattrs", json.dumps({"_ARRAY_DIMENSIONS": ["chain", "draw", "k"][: len(shape)]})
            )
            self.refused(limit, words, "summary", self.folder / "t.zarr")

    def test_sweeps(self):
        grids = {f"k{n}": {"grid_search": [0, 1]} for n in range(54)}
        self.refused("trials", "more than 2^53", "sweep", "plan", self.write("a.json", json.dumps({"space": grids})))
        self.refused(
            "size of a spec", "larger than 64 MiB", "sweep", "plan", self.write("a.json", "{}" + " " * (64 << 20))
        )


if __name__ == "__main__":
    unittest.main()
