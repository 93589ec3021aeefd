"""Timing several ways to do one piece of work."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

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


def in_new_process(folder: Path, *arguments: str) -> tuple[float, float]:
    """The seconds and peak gigabytes of a `zoo` command, with `folder` as its cache and its place."""
    started, command = time.perf_counter(), [sys.executable, "-m", "zoo.cli", *arguments]
    environment = os.environ | {"ZOO_CACHE": str(folder)}
    process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"zoo {' '.join(arguments)} failed")
    return time.perf_counter() - started, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
