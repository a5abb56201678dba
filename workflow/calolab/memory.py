"""How a process that computes on large arrays should allocate them."""

import ctypes

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def keep_freed_memory() -> None:
    """glibc would hand each batch's arrays back to the kernel, which zeroes them for the next."""
    glibc = ctypes.CDLL(None)
    glibc.mallopt(M_MMAP_THRESHOLD, 32 << 20)  # the most that it allows
    glibc.mallopt(M_TRIM_THRESHOLD, 512 << 20)
