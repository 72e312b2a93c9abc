"""Moves DLPack pointers in and out of Python capsules."""
import ctypes

import numpy

api = ctypes.pythonapi
api.PyCapsule_New.restype = ctypes.py_object
api.PyCapsule_New.argtypes = [ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p]
api.PyCapsule_GetPointer.restype = ctypes.c_void_p
api.PyCapsule_GetPointer.argtypes = [ctypes.py_object, ctypes.c_char_p]
api.PyCapsule_SetName.argtypes = [ctypes.py_object, ctypes.c_char_p]

# A capsule points at its name, so the names must outlive it.
VERSIONED, USED_VERSIONED = b"dltensor_versioned", b"used_dltensor_versioned"
LEGACY, USED_LEGACY = b"dltensor", b"used_dltensor"


class Lent:
    """What from_dlpack needs, around the pointer that dlpack.Export gave."""

    def __init__(self, pointer, name=VERSIONED):
        self.capsule = api.PyCapsule_New(pointer, name, None)

    def __dlpack__(self, **_):
        return self.capsule

    def __dlpack_device__(self):
        return (1, 0)


def take(array, legacy=False):
    """Returns the pointer for dlpack.Import, which then owns it."""
    capsule = array.__dlpack__(max_version=None if legacy else (1, 3))
    pointer = api.PyCapsule_GetPointer(capsule, LEGACY if legacy else VERSIONED)
    api.PyCapsule_SetName(capsule, USED_LEGACY if legacy else USED_VERSIONED)
    return pointer
