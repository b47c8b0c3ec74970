"""Keeps glibc from handing back the memory that the next step will need."""

import ctypes
import platform

# From malloc.h.
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4
NEVER = -1


def keep_freed_memory() -> None:
    """A step frees all its gradients, and the next would have to fault their pages in again.

    This holds for the rest of the process, whose memory then stays at its peak.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_MAX, 0)
        mallopt(M_TRIM_THRESHOLD, NEVER)
