"""The functions of the Python interface. Settings are `"key=value"` strings, keywords, or both."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zoo.config import options, resolve
from zoo.registry import ENCODERS
from zoo.settings import gather

if TYPE_CHECKING:
    import pandas as pd
    from pytorch_lightning import LightningDataModule

    from zoo.data import Source
    from zoo.encoder import Encoder
    from zoo.runs.run import Run

PathLike = str | os.PathLike[str]


def fit(*settings: str, **keywords: Any) -> "Run":
    """Cross-validate one configuration, fit it on everything, and return the saved run."""
    config = resolve(gather(settings, keywords))
    from zoo.runs.execute import execute

    return execute(config)


def load(run: PathLike, *, weights: PathLike | None = None, body: PathLike | None = None) -> "Run":
    """Open a finished run. `weights` and `body` say where those files are, if they have moved."""
    from zoo.runs.run import Run

    moved = {key: os.fspath(path) for key, path in (("weights", weights), ("body", body)) if path is not None}
    return Run(Path(run).expanduser(), moved)


def embed(data: "Source", *settings: str, **keywords: Any) -> "pd.DataFrame":
    """A frozen encoder's features, one row a walk, indexed by cohort, subject and walk.

    `data` is "demo", "carepd", a path, or `{subject: {walk: record}}`.
    """
    from zoo.training.embedding import embedding_table

    if isinstance(data, Mapping) or data not in options("data"):
        # Any source but the demo, on which weights may be random.
        return embedding_table(resolve({"data": "carepd"} | gather(settings, keywords)), data)
    return embedding_table(resolve({"data": data} | gather(settings, keywords)), None)


def create_datamodule(*settings: str, batch_size: int = 16, **keywords: Any) -> "LightningDataModule":
    """The first fold of `protocol`, served as `encoder` declares, for a training loop of your own."""
    config = resolve(gather(settings, keywords))
    from zoo.config import arguments
    from zoo.data import create_data
    from zoo.evaluation.protocols import make_folds

    data = create_data(config)
    data.setup()
    name = config["encoder"]["name"]
    wanted = ENCODERS.create(name, arguments(config["encoder"])).input
    data.check(data.recordings.walks, wanted, name)
    fold = make_folds(config["protocol"]["name"], data.recordings, **arguments(config["protocol"]))[0]
    return data.serving(wanted, fold.train, fold.test, batch_size)


def list_encoders() -> list[str]:
    return ENCODERS.names()


def create_encoder(
    name: str, weights: PathLike = "auto", pool: str = "joint_mean", **arguments: Any
) -> "Encoder":
    """An encoder in evaluation mode. `weights` is "auto", "released", "random" or a file."""
    from zoo.encoder_factory import load_encoder

    return load_encoder(name, arguments, os.fspath(weights), pool).module
