"""zoo inspect [key=value ...]

Show what was read: counts by cohort and class, frame rates, and skipped walks with their reasons.
A picture of walks as `encoder` sees them goes to the folder `out` (default: runs/inspect).
The keys are those of `zoo fit`.
"""

from pathlib import Path

from zoo.config import resolve
from zoo.settings import gather


def run(settings: list[str]) -> None:
    config = resolve(gather(settings))
    from zoo.data import create_data
    from zoo.report.inspection import inspect_data
    from zoo.training.parts import declared_input

    data = create_data(config)
    data.setup()
    wanted = declared_input(config, data)
    folder = Path(config["out"] or "runs/inspect")
    folder.mkdir(parents=True, exist_ok=True)
    inspect_data(data, wanted, folder / f"{config['data']['name']}.png")
