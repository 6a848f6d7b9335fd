"""Times the CPU histogram and minimum beside NumPy's, on one thread.

CUATOM_LIBRARY is the path of libcuatom.so, unless the loader finds it by itself.
"""

import ctypes
import os
import sys
import time
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

ELEMENTS = 1 << 26
REPEATS = 2


def compare(name: str, ours: Callable[[], ArrayLike], theirs: Callable[[], ArrayLike]) -> None:
    seconds: dict[str, list[float]] = {"ours": [], "theirs": []}
    for _ in range(REPEATS):
        results = []
        for side, work in ("ours", ours), ("theirs", theirs):
            start = time.perf_counter()
            results.append(work())
            seconds[side].append(time.perf_counter() - start)
        if not np.array_equal(results[0], results[1]):
            sys.exit(f"{name}: the results differ")
    our_best, their_best = min(seconds["ours"]), min(seconds["theirs"])
    print(f"{name:30}{1e3 * our_best:10.1f}{1e3 * their_best:10.1f}{their_best / our_best:9.2f}")


def main() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    library = ctypes.CDLL(os.environ.get("CUATOM_LIBRARY", "libcuatom.so.0"))
    library.cuatom_error_message.restype = ctypes.c_char_p
    x = np.random.default_rng(1).random(ELEMENTS)

    def call(function: str, *arguments: object) -> None:
        samples = ctypes.c_void_p(x.ctypes.data), ctypes.c_int64(x.size)
        if library[function](None, *samples, *arguments):
            sys.exit(library.cuatom_error_message().decode())

    def minimum() -> float:
        value = ctypes.c_double()
        call("cuatom_min_f64", ctypes.byref(value))
        return value.value

    def compare_histograms(bins: int) -> None:
        def histogram() -> ArrayLike:
            counts = np.empty(bins, np.int64)
            axis = ctypes.c_double(0), ctypes.c_double(1), ctypes.c_int64(bins)
            call("cuatom_histogram_f64", *axis, ctypes.c_void_p(counts.ctypes.data))
            return counts

        compare(f"histogram, {bins} even bins", histogram, lambda: np.histogram(x, bins, (0, 1))[0])

    print(f"2^26 doubles, one thread, NumPy {np.__version__}; best of {REPEATS}, in ms")
    print(f"{'':30}{'libcuatom':>10}{'NumPy':>10}{'speed-up':>9}")
    compare("min", minimum, lambda: float(x.min()))
    compare_histograms(256)
    compare_histograms(4096)


if __name__ == "__main__":
    main()
