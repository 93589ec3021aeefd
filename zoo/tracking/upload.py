"""Sending a finished run to W&B, as one W&B run for each seed."""

from typing import Any

from zoo.config.sections import Logger, Wandb
from zoo.errors import warn
from zoo.files.identity import identity
from zoo.runs.anonymous import anonymous
from zoo.runs.cautions import abridged, cautions
from zoo.runs.stored import StoredRun
from zoo.tracking import figures
from zoo.tracking.live import QUIET

MOST_DELETED = 20


def log_run(run: StoredRun, settings: Logger, group: str) -> bool:
    """Whether all went well. The group of `settings` comes first."""
    if settings.name != "wandb":
        return True
    (shown,) = anonymous([run])
    try:
        for seed in run.result.seeds:
            _log_seed(shown, seed, settings, settings.group or group)
    except Exception as error:
        warn(f"W&B failed ({error}). The run is saved; upload it with `zoo report {run.path} logger=wandb`")
        return False
    return True


def _started(content: list[Any], **options: Any) -> Any:
    """The id comes from the content, so uploading twice makes no second run. A deleted run's id is barred."""
    import wandb

    for deleted in range(MOST_DELETED):
        try:
            return wandb.init(id=identity(*content, *range(deleted))[:16], resume="allow", **options)
        except wandb.Error as error:
            if "deleted" not in str(error).lower():
                raise
    return wandb.init(**options)


def _log_seed(run: StoredRun, seed: int, settings: Wandb, group: str) -> None:
    import wandb

    config, scores = figures.flat_config(run, seed), figures.scores_of(run, seed)
    with _started(
        [group, config, scores],
        project=settings.project,
        entity=settings.entity,
        group=group,
        name=f"{run.path.name}-seed{seed}",
        notes="\n".join(abridged(cautions(run.result, settings.walks))) or None,
        reinit="create_new",  # a run that the user has open stays as it is
        config=config,
        tags=run.result.marks,
        dir=run.path,
        settings=wandb.Settings(**QUIET),
    ) as tracked:
        if not tracked.resumed:
            tracked.define_metric("train/*", step_metric="epoch")
            for losses in figures.curves(run, seed):
                tracked.log(losses)
        tables = figures.tables(run, scores)
        if settings.walks:
            tables["predictions"] = run.predictions[run.predictions["seed"] == seed]
        media: dict[str, Any] = {name: wandb.Table(dataframe=table) for name, table in tables.items()}
        fields = {name: name for name in tables["confusion"].columns}
        media["confusion"] = wandb.plot_table(
            "wandb/confusion_matrix/v1", media["confusion"], fields, {"title": "Confusion"}
        )
        tracked.log(figures.summary(run, scores) | media)
