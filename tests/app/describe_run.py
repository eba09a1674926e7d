"""Prints, as JSON, what xarray finds in a run's trace."""

import json
import sys

import xarray

found = {}
for group in ("posterior", "sample_stats"):
    for name, values in xarray.open_zarr(sys.argv[1], group=group).data_vars.items():
        found[name] = {
            "dims": values.dims,
            "shape": values.shape,
            "dtype": str(values.dtype),
            "last": values.values[-1, -1].ravel().tolist(),
        }
print(json.dumps(found))
