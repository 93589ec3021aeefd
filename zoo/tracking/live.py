"""Training in W&B as it happens. It has a W&B run of its own, beside those of the scores."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from zoo.config.grammar import flatten
from zoo.config.schema import Config
from zoo.config.sections import Wandb
from zoo.errors import warn
from zoo.runs.anonymous import anonymous_config
from zoo.training.watching import watched

QUIET: dict[str, Any] = {
    "console": "off",
    "silent": True,
    "x_disable_meta": True,
    "x_disable_stats": True,
    "disable_git": True,
}
"""The terminal may have shown people's names."""


@contextmanager
def live(config: Config, group: str | None = None) -> Iterator[None]:
    """The run starts with the first epoch, and is closed whatever happens. Folds follow one another in it."""
    if config.logger.name != "wandb":
        yield
        return
    settings, runs, has_failed = config.logger, list[Any](), False

    def log(epoch: int, losses: dict[str, float]) -> None:
        nonlocal has_failed
        try:
            if not has_failed:
                runs[:] = runs or [_started(config, settings, group)]
                runs[0].log({"live/epoch": epoch, **{f"live/{name}": loss for name, loss in losses.items()}})
        except Exception as error:
            has_failed = True
            warn(f"W&B failed ({error}), so this training is not shown there")

    status = 1
    try:
        with watched(log):
            yield
        status = 0
    finally:
        for run in runs:
            with suppress(Exception):
                run.finish(exit_code=status)


def _started(config: Config, settings: Wandb, group: str | None) -> Any:
    import wandb

    name, own = (
        Path(config.out or config.encoder.name).name,
        flatten(anonymous_config(config).plain("members", "out", "logger", "plugins")),
    )
    return wandb.init(
        project=settings.project,
        entity=settings.entity,
        group=settings.group or group or name,
        name=f"{name}-training",
        job_type="training",
        reinit="create_new",
        config={key.replace(".", "/"): value for key, value in own.items()},
        dir=config.out or "runs",
        settings=wandb.Settings(**QUIET),
    )
