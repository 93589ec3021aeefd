"""What `zoo inspect` writes for each film, on request."""

import re
from contextlib import suppress
from pathlib import Path

from zoo.encoding.data import DataModule
from zoo.errors import UnusableWalk, warn
from zoo.files.console import results
from zoo.motion.walk import Recordings


def write_films(data: DataModule, found: Recordings, folder: Path, keypoints: bool, drawn: bool) -> None:
    """Also for a film in which no walk was found, since that is when one wants to see why."""
    if (keypoints or drawn) and not found.films:
        warn("keypoints= and film= are for films, and there is none")
    walks, taken = {walk.key: walk for walk in found.walks}, set[str]()
    for key, film in found.films.items():
        stem = re.sub(r"[^\w+-]+", "_", key[2])[-120:]
        while stem.casefold() in taken:
            stem += "+"
        taken.add(stem.casefold())
        with suppress(UnusableWalk, FileNotFoundError):  # it has been listed with its reason
            if keypoints:
                data.save_keypoints(film, target := folder / "keypoints" / f"{stem}.npz")
                results.print(f"Keypoints: {target}", soft_wrap=True)
            if drawn:
                data.draw(film, walks.get(key), target := folder / f"{stem}_drawn.mp4")
                results.print(f"Film: {target}", soft_wrap=True)
