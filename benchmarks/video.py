"""`python -m benchmarks.video FILM`: the time and memory of `zoo inspect` on it, at 1080p and 30 fps."""

import itertools
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import in_new_process
from tests.films import frames_of, write_film
from zoo.datamodules.video.weights import fetch_pose_models

SECONDS = (15, 60)

if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "downloads").symlink_to(fetch_pose_models()[0].parents[1])
        for seconds in SECONDS:
            looped = (each for _ in itertools.count() for _, each in frames_of(sys.argv[1], 1920, 1080))
            film = write_film(
                folder / "film.mp4", zip((n / 30 for n in range(30 * seconds)), looped, strict=False)
            )
            taken, gigabytes = in_new_process(folder, "inspect", str(film))
            print(f"{seconds} s of film: {taken:.0f} s, {gigabytes:.2f} GB at most")
