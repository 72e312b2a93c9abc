"""Prints what the reference readers find in each checkpoint named, as JSON.

The result maps a path to {tensor name: "dtype [shape] sha256"}.
"""

import glob
import hashlib
import json
import os
import re
import struct
import sys

import gguf
import safetensors


def line(dtype, shape, data):
    dims = " ".join(str(int(size)) for size in shape)
    return f"{dtype.lower().replace('_', '')} [{dims}] {hashlib.sha256(data).hexdigest()}"


def read_safetensors(path):
    with open(path, "rb") as file:
        tensors = safetensors.deserialize(file.read())
    return {name: line(t["dtype"], t["shape"], t["data"]) for name, t in tensors}


def read_index(path):
    with open(path) as file:
        shards = json.load(file)["weight_map"]
    folder = os.path.dirname(path)
    return {name: read_safetensors(os.path.join(folder, shard))[name] for name, shard in shards.items()}


def read_gguf(path):
    parts = glob.glob(re.sub(r"\d{5}(?=-of-)", "?????", glob.escape(path)))
    tensors = [t for part in parts for t in gguf.GGUFReader(part).tensors]
    return {t.name: line(t.tensor_type.name, t.shape[::-1], t.data.tobytes()) for t in tensors}


def read_params(path):
    """TVM is too large to install for this, so this follows its format."""
    with open(path, "rb") as file:

        def unpack(layout):
            return struct.unpack("<" + layout, file.read(struct.calcsize("<" + layout)))

        names = [file.read(*unpack("Q")).decode() for _ in range(*unpack("16xQ"))]
        unpack("Q")
        tensors = {}
        for name in names:
            rank, code, bits = unpack("24xiBB2x")
            shape = unpack(f"{rank}q")
            kind = {0: "i", 1: "u", 2: "f", 4: "bf"}[code]
            tensors[name] = line(f"{kind}{bits}", shape, file.read(*unpack("q")))
        return tensors


def read(path):
    if os.path.isdir(path):
        single = os.path.join(path, "model.safetensors")
        path = single if os.path.exists(single) else single + ".index.json"
    readers = {".safetensors": read_safetensors, ".json": read_index, ".gguf": read_gguf, ".params": read_params}
    return readers[os.path.splitext(path)[1]](path)


json.dump({path: read(path) for path in sys.argv[1:]}, sys.stdout)
