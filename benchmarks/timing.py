"""Timing several ways to do one piece of work."""

import time
from collections.abc import Callable

import numpy as np

Work = Callable[[], object]


def side_by_side(work: str, baseline: Work, own: Work, rounds: int) -> None:
    """The best of a few rounds, taken in turn so that a busy spell slows both."""
    slow, fast = np.min([[seconds(baseline), seconds(own)] for _ in range(rounds)], axis=0)
    print(f"{work}: {slow:.3f} s against {fast:.3f} s, {slow / fast:.1f}×", flush=True)


def seconds(work: Work) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
