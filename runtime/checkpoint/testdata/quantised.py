"""Writes a GGUF model in several parts, with a tensor of every quantised type."""

import pathlib
import sys

import gguf
import numpy

writer = gguf.GGUFWriter(pathlib.Path(sys.argv[1]), "test", split_max_tensors=10)
random = numpy.random.default_rng(1)
for kind, (block_len, block_bytes) in gguf.GGML_QUANT_SIZES.items():
    # This package has Q8_1 as 40 bytes, and ggml as 36.
    if block_len > 1 and kind != gguf.GGMLQuantizationType.Q8_1:
        data = random.integers(0, 256, (3, 2 * block_bytes), numpy.uint8)
        writer.add_tensor(kind.name, data, raw_dtype=kind)
writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
