"""The gait parameters of many walks."""

from collections.abc import Sequence

import pandas as pd

from zoo.encoder import Input
from zoo.encoding.data import Data
from zoo.motion.gait_parameters import UNITS, measure
from zoo.motion.walk import Walk

FPS = 30  # one rate for all, so that a clinic's camera leaves no trace in the figures
WHOLE_WALK = Input("joints", frames=None, fps=FPS)


def gait_table(data: Data, walks: Sequence[Walk]) -> pd.DataFrame:
    """A row for each walk and a column for each parameter, with NaN for what cannot be measured."""
    rows = [measure(data.clips(walk, WHOLE_WALK)[0].x[0], FPS) for walk in walks]
    return pd.DataFrame(rows, columns=list(UNITS))


def named_gait_table(data: Data) -> pd.DataFrame:
    """For export: every walk with its names and label, and units in the headings."""
    walks = data.recordings.walks
    names = [(*walk.key, walk.visit, walk.label, walk.kind) for walk in walks]
    table = pd.DataFrame(names, columns=["cohort", "subject", "walk", "visit", "label", "kind"])
    return table.join(gait_table(data, walks).round(4).rename(columns=lambda name: f"{name} ({UNITS[name]})"))
