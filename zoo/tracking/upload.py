"""Sending a finished run to W&B, as one W&B run for each seed."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from zoo.errors import warn
from zoo.runs.run import Run
from zoo.tracking import figures


def log_run(run: Run, options: Mapping[str, Any], group: str) -> bool:
    """Whether all went well. `options` is the configuration's `logger`; its own group comes first."""
    try:
        for seed in run.result["seeds"] if options["name"] == "wandb" else []:
            _log_seed(run, seed, options, str(options["group"] or group))
    except Exception as error:
        warn(f"W&B failed ({error}). The run is saved; upload it with `zoo report {run.path} logger=wandb`")
        return False
    return True


def _log_seed(run: Run, seed: int, options: Mapping[str, Any], group: str) -> None:
    import wandb

    config, scores = figures.flat_config(run, seed), figures.scores_of(run, seed)
    identity = json.dumps([group, config, scores], sort_keys=True)  # uploading twice makes no second run
    with wandb.init(
        project=str(options["project"]),
        entity=options["entity"],
        group=group,
        name=f"{run.path.name}-seed{seed}",
        id=hashlib.sha256(identity.encode()).hexdigest()[:16],
        resume="allow",
        reinit="create_new",  # a run that the user has open stays as it is
        config=config,
        tags=run.result["marks"],
        dir=run.path,
        # The terminal may have shown people's names.
        settings=wandb.Settings(
            console="off", silent=True, x_disable_meta=True, x_disable_stats=True, disable_git=True
        ),
    ) as tracked:
        if not tracked.resumed:
            tracked.define_metric("train/*", step_metric="epoch")
            for losses in figures.curves(run, seed):
                tracked.log(losses)
        tables = figures.tables(run, scores)
        if options["walks"]:
            tables["predictions"] = run.predictions[run.predictions["seed"] == seed]
        media: dict[str, Any] = {name: wandb.Table(dataframe=table) for name, table in tables.items()}
        fields = {name: name for name in tables["confusion"].columns}
        media["confusion"] = wandb.plot_table(
            "wandb/confusion_matrix/v1", media["confusion"], fields, {"title": "Confusion"}
        )
        tracked.log(figures.summary(run, scores) | media)
