"""What `zoo inspect` writes for each film, on request."""

import re
from contextlib import suppress
from pathlib import Path

from zoo.encoding.data import DataModule
from zoo.errors import UnusableWalk
from zoo.files.console import results
from zoo.files.outputs import Outputs
from zoo.files.storage import file_digest
from zoo.motion.walk import Recordings


def write_films(
    data: DataModule, found: Recordings, folder: Path, keypoints: bool, drawn: bool, overwrite: bool
) -> None:
    """Also for a film in which no walk was found, since that is when one wants to see why."""
    if not (keypoints or drawn):
        return
    walks, taken = {walk.key: walk for walk in found.walks}, set[str]()
    for key, film in found.films.items():
        stem = re.sub(r"[^\w+-]+", "_", key[2])[-120:]
        while stem.casefold() in taken:
            stem += "+"
        taken.add(stem.casefold())
        with suppress(UnusableWalk, FileNotFoundError):  # it has been listed with its reason
            outputs = Outputs([film.resolve(), file_digest(film)], overwrite)
            if keypoints:
                with outputs.writing(
                    target := folder / "keypoints" / f"{stem}.npz", "frame_numbers.npy"
                ) as draft:
                    data.save_keypoints(film, draft)
                results.print(f"Keypoints: {target}", soft_wrap=True)
            if drawn:
                with outputs.writing(target := folder / f"{stem}_drawn.mp4", "Made by gait-zoo") as draft:
                    data.draw(film, walks.get(key), draft)
                results.print(f"Film: {target}", soft_wrap=True)
