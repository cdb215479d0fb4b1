"""Gives back the memory of a connection that has ended, so that a camera that often drops out does not grow it."""

import ctypes
import gc
import platform


def release_memory() -> None:
    gc.collect()  # PyAV's decoder, with its pictures, is in a cycle that Python would leave for hours
    if platform.libc_ver()[0] == "glibc":  # it keeps what each thread freed, and each connection has a new thread
        ctypes.CDLL(None).malloc_trim(0)
