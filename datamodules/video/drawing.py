"""A film with what was found in it drawn on: everyone's skeleton, the person measured, and their strikes."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import ImageDraw

from zoo.files.console import progress
from zoo.motion.history import History
from zoo.motion.measures import Event
from zoo.motion.skeletons import NAMED, SIDES, SKELETONS

from .frames import Film

SIGNATURE = "Made by gait-zoo"
COLOURS, TRUNK, OTHERS = {"left": "#3fa9ff", "right": "#ff8a2b"}, "white", "#a0a0a0"
_STRIKE_SHOWN = 0.2  # s
_NAMED, _TICK = SKELETONS[NAMED], Fraction(1, 1000)


def draw_film(
    source: Path, joints: np.ndarray, numbers: np.ndarray, history: History, events: list[Event], target: Path
) -> None:
    """Each sighting has `named` `joints` (N, J, 2), and one of the frame `numbers` (N,)."""
    film, shown = Film(source), 0.0
    is_chosen = np.isin(np.arange(len(joints)), history.rows)
    strikes = [
        (history.starts[each.bout] + each.time, each.side) for each in events if each.event == "strike"
    ]
    with (
        av.open(str(target), "w") as container,
        progress(f"Drawing {source.name}, in seconds", round(film.seconds)) as advance,
    ):
        container.metadata["comment"] = SIGNATURE
        stream = container.add_stream("libx264", options={"preset": "veryfast"}, time_base=_TICK)
        for number, time, decoded in film:
            picture = decoded.whole()
            if not number:
                stream.width, stream.height = picture.size
            canvas, pen = ImageDraw.Draw(picture), max(2, picture.height // 200)
            doing = next((span.what for span in history.spans if span.start <= time < span.end), "")
            for row in range(*np.searchsorted(numbers, [number, number + 1])):
                landed = [side for when, side in strikes if 0 <= time - when < _STRIKE_SHOWN]
                if np.isfinite(joints[row]).all():
                    _draw_person(canvas, joints[row], is_chosen[row], landed, pen)
            caption = f"{time:.1f} s  " + (
                "measured" if doing == "walking" else f"not measured: {doing or 'no walk'}"
            )
            canvas.text(
                (4 * pen, 4 * pen), caption, "white", font_size=8 * pen, stroke_width=2, stroke_fill="black"
            )
            frame = av.VideoFrame.from_image(picture)
            frame.pts, frame.time_base = round(time / _TICK), _TICK
            container.mux(stream.encode(frame))
            advance(time - shown)
            shown = time
        container.mux(stream.encode())


def _draw_person(
    canvas: ImageDraw.ImageDraw, joints: np.ndarray, is_chosen: bool, landed: list[str], pen: int
) -> None:
    for inner, outer in _NAMED.bones:
        colour = COLOURS.get(_NAMED.joints[outer].partition("_")[0], TRUNK) if is_chosen else OTHERS
        canvas.line(joints[[inner, outer]].ravel().tolist(), colour, pen if is_chosen else pen // 2)
    for side in SIDES:
        if is_chosen and side in landed:
            canvas.circle(joints[_NAMED.index(f"{side}_heel")].tolist(), 3 * pen, COLOURS[side], "white")
