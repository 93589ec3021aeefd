"""Time and peak memory of a whole run with a cheap encoder, at CARE-PD's size and at ten times that."""

import os
import subprocess
import sys
import tempfile
import time

SIZES = (3_000, 30_000)


def measured(walks: int) -> tuple[float, float]:
    """Seconds and gigabytes, in a new process with an empty cache."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "zoo.cli", "fit", "encoder=gait_speed", f"data.walks={walks}"]
        started = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, env=os.environ | {"ZOO_CACHE": folder}, stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"the run of {walks} walks failed")
        return time.perf_counter() - started, usage.ru_maxrss * (
            1 if sys.platform == "darwin" else 1024
        ) / 1e9


if __name__ == "__main__":
    results = [measured(size) for size in SIZES]
    for size, (seconds, gigabytes) in zip(SIZES, results, strict=True):
        print(f"{size} walks: {seconds:.0f} s ({seconds / results[0][0]:.1f}×), {gigabytes:.1f} GB at most")
