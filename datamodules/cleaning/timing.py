"""How short, how gappy and how fast a recording may be, whatever it holds."""

from zoo.errors import UnusableWalk

MIN_SECONDS = 0.5
MAX_GAP_SECONDS = 0.5  # about one step: bridging more would invent gait


def require_rate(fps: float) -> None:
    if not 2 <= fps <= 10_000:
        raise UnusableWalk(f"its fps is {fps:g}, which is no frame rate for a walk")


def require_length(n_frames: int, fps: float, what: str) -> None:
    if n_frames < max(2, MIN_SECONDS * fps):
        frames = "1 frame" if n_frames == 1 else f"{n_frames} frames"
        raise UnusableWalk(f"too short: {what} {frames} at {fps:g} fps, and a walk needs {MIN_SECONDS} s")
