"""Frozen features as a table."""

import numpy as np
import pandas as pd

from zoo.config.compose import Config
from zoo.encoding.data import Source, create_data
from zoo.encoding.statistics import fits_statistics, input_statistics
from zoo.errors import ZooError, warn
from zoo.methods.assemble import create_frozen


def embedding_table(config: Config, source: Source | None) -> pd.DataFrame:
    """A row for each usable walk of `source`, or else of the configured data."""
    if "members" in config:
        raise ZooError("zoo.embed takes one encoder and one view at a time")
    data = create_data(config)
    if source is None:
        data.setup()
    recordings = data.recordings if source is None else data.read(source)
    recordings.warn_of_skipped()
    if not recordings.walks:
        raise ZooError("there is no usable walk to embed")
    frozen = create_frozen(config, data)
    if fits_statistics(frozen.encoder):
        warn(f"{frozen.encoder.name} has no input statistics of its own, so those of these walks are used")
    frozen = frozen.standardised(input_statistics(frozen.encoder, data, recordings.walks))
    keys = [walk.key for walk in recordings.walks]
    index = pd.MultiIndex.from_tuples(keys, names=["cohort", "subject", "walk"])
    return pd.DataFrame(
        np.concatenate(frozen.of(recordings.walks)), index, frozen.encoder.module.feature_names
    )
