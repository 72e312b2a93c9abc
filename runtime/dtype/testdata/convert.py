"""Converts FOLDER/SOURCE to FOLDER/SOURCE.TARGET for each argument SOURCE.TARGET."""
import pathlib
import sys

import ml_dtypes  # registers its names with NumPy
import numpy

folder = pathlib.Path(sys.argv[1])
with numpy.errstate(all="ignore"):
    for pair in sys.argv[2:]:
        source, target = pair.split(".")
        numpy.fromfile(folder / source, source).astype(target).tofile(folder / pair)
