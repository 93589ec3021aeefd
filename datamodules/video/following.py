"""Finding everyone in a film. Each is followed from frame to frame, while a search goes round for more."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from .estimator import Estimator, Pose, Region
from .frames import Frame

MOST_PEOPLE = 5  # the largest
THREADS = 2
_MEMORY = 20  # frames, in which someone who is found late is followed back
_SAME = 0.07  # of a region's half side, between the joints of two poses of one person
_TILES = (1, 0.6)  # of the picture's shorter side

Sighted = tuple[Frame, list[Pose]]


def followed(frames: Iterable[Frame], estimator: Estimator) -> Iterator[Sighted]:
    """Each frame with its people, in order. Only the last few frames are ever held."""
    recent, source = deque[Sighted](), iter(frames)
    with ThreadPoolExecutor(THREADS) as pool:
        frame, poses = next(source, None), list[Pose]()
        tiles = itertools.cycle(_tiles(*frame.picture.size) if frame else [])
        while frame:
            tracked = [pool.submit(estimator.pose_in, frame.picture, pose.region) for pose in poses]
            search = pool.submit(estimator.people_in, frame.picture, next(tiles))
            coming, poses = next(source, None), []
            for each in tracked:
                _add(each.result(), poses)
            recent.append((frame, poses))
            for region in search.result():
                if not any(region.is_near(pose.region, 0.25) for pose in poses):
                    _follow_back(region, recent, estimator)
            poses = sorted(poses, key=lambda pose: -abs(pose.region.up))[:MOST_PEOPLE]
            if len(recent) > _MEMORY:
                yield recent.popleft()
            frame = coming
    yield from recent


def _follow_back(region: Region, recent: deque[Sighted], estimator: Estimator) -> None:
    """The detector's framing is rough, so a first pose only serves to frame a second."""
    pose = estimator.pose_in(recent[-1][0].picture, region)
    for frame, poses in reversed(recent):
        if pose is None or len(poses) > MOST_PEOPLE:
            return
        if not _add(pose := estimator.pose_in(frame.picture, pose.region), poses):
            return


def _add(pose: Pose | None, poses: list[Pose]) -> bool:
    """Unless it is of someone who is there already, as when two who cross become one."""
    if pose is None:
        return False
    for other in poses:
        if np.median(np.linalg.norm((pose.points - other.points)[:, :2], axis=1)) < _SAME * abs(
            pose.region.up
        ):
            return False
    poses.append(pose)
    return True


def _tiles(width: int, height: int) -> list[Region]:
    """The whole picture, and overlapping parts in which a distant person is large enough to be found."""
    tiles = [Region(complex(width, height) / 2, -0.5j * max(width, height))]
    for side in (share * min(width, height) for share in _TILES):
        xs, ys = (
            np.linspace(side / 2, span - side / 2, 1 + round(1.5 * (span / side - 1)))
            for span in (width, height)
        )
        tiles += [Region(complex(x, y), -0.5j * side) for x in xs for y in ys]
    return tiles
