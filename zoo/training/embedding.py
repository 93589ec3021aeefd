"""Frozen features as a table."""

import numpy as np
import pandas as pd

from zoo.config import Config
from zoo.data import Source, create_data
from zoo.errors import ZooError
from zoo.training.assemble import create_frozen


def embedding_table(config: Config, source: Source | None) -> pd.DataFrame:
    """A row for each usable walk of `source`, or else of the configured data."""
    data = create_data(config)
    if source is None:
        data.setup()
    recordings = data.recordings if source is None else data.read(source)
    recordings.warn_of_skipped()
    if not recordings.walks:
        raise ZooError("there is no usable walk to embed")
    features = np.concatenate(create_frozen(config, data).of(recordings.walks))
    keys = [walk.key for walk in recordings.walks]
    return pd.DataFrame(features, pd.MultiIndex.from_tuples(keys, names=["cohort", "subject", "walk"]))
