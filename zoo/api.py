"""The functions of the Python interface. Settings are `"key=value"` strings, keywords, or both."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zoo.config.compose import refuse_unused, resolve
from zoo.config.grammar import gather
from zoo.config.plugins import import_plugins
from zoo.config.presets import options
from zoo.config.sections import Columns
from zoo.config.unused import SCORING_SECTIONS, refuse_sections
from zoo.errors import ZooError, warn
from zoo.registry import ENCODERS

if TYPE_CHECKING:
    import pandas as pd
    from pytorch_lightning import LightningDataModule

    from zoo.encoder import Encoder
    from zoo.encoding.data import Source
    from zoo.runs.run import Run
    from zoo.studies.study import Study

PathLike = str | os.PathLike[str]


def fit(*settings: str, **keywords: Any) -> "Run":
    """Cross-validate one configuration, fit it on everything, and return the saved run."""
    config = resolve(given := gather(settings, keywords))
    refuse_unused(given, config)
    if config.select:
        raise ZooError("select=true chooses among the cells of a grid; use zoo compare")
    if config.launcher.name == "local":
        from zoo.runs.execute import execute
        from zoo.tracking.live import live
        from zoo.tracking.upload import log_run

        with live(config):
            finished = execute(config)
        log_run(finished, config.logger, group=finished.path.name)
        return load(finished.path)
    if not config.out:
        raise ZooError("launcher=slurm needs out=, a folder that the cluster's nodes can reach")
    from zoo.studies.slurm import launch

    for cause in launch([[config]], config.launcher, Path(config.out), is_study=False).values():
        raise ZooError(cause)
    return load(config.out)


def compare(*settings: str, **keywords: Any) -> "Study":
    """Cross-validate a grid, write its report, and return its tables. A list of values makes an axis."""
    from zoo.studies.grid import cells_of

    cells = cells_of(settings, keywords)
    from zoo.studies.study import run_study

    study = run_study(cells)
    for label, cause in study.failures.items():
        warn(f"{label} failed: {cause}")
    return study


def load(
    run: PathLike,
    *,
    weights: PathLike | Mapping[str, PathLike] | None = None,
    body: PathLike | None = None,
    plugins: PathLike | Sequence[PathLike] | None = None,
) -> "Run":
    """Open a finished run.

    `weights` (a file, or one by encoder) and `body` say where those files are, if they have moved.
    Of local plugin files, only those in `plugins` are imported, whatever the run names.
    """
    from zoo.runs.run import Run

    given = gather(keywords={"weights": weights, "body": body, "plugins": plugins})
    import_plugins(given.pop("plugins"))
    return Run(Path(run).expanduser(), {key: path for key, path in given.items() if path is not None})


def embed(data: "Source | Sequence[Source]", *settings: str, **keywords: Any) -> "pd.DataFrame":
    """A frozen encoder's features, one row a walk, indexed by cohort, subject and walk.

    `data` is "demo", "carepd", or whatever `Run.predict` takes. A manifest's columns may be keywords.
    """
    from zoo.methods.embedding import embedding_table

    keywords = {
        f"data.{key}" if key in Columns.model_fields else key: value for key, value in keywords.items()
    }
    given = gather(settings, keywords)
    refuse_sections(given, (*SCORING_SECTIONS, "adapt"), "zoo.embed gives one frozen encoder's features")
    if not isinstance(data, str) or data not in options("data"):
        sources = list(data) if isinstance(data, list | tuple) else [data]
        # Any source but the demo, on which weights may be random.
        return embedding_table(resolve({"data": "carepd"} | given), sources)
    return embedding_table(resolve({"data": data} | given), None)


def create_datamodule(*settings: str, batch_size: int = 16, **keywords: Any) -> "LightningDataModule":
    """A fold of `protocol`, served as `encoder` declares, for a training loop of your own.

    `fold` is its position from 0, or its name. `validation` is the share of its training walks that is held
    out, by person, for the validation loader: 0.15 if a fold is named. Without either, all of fold 0 trains.
    """
    given = gather(settings, keywords)
    fold, validation = given.pop("fold", None), given.pop("validation", None)
    config = resolve(given)
    from zoo.encoding.serving import served_fold

    return served_fold(config, fold, validation, batch_size)


def list_encoders() -> list[str]:
    return ENCODERS.names()


def create_encoder(
    name: str, weights: PathLike = "auto", pool: str = "joint_mean", **arguments: Any
) -> "Encoder":
    """An encoder in evaluation mode. `weights` is "auto", "released", "random", a file or a run."""
    from zoo.encoding.loading import load_encoder

    return load_encoder(name, arguments, os.fspath(weights), pool).module
