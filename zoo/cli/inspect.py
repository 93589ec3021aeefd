"""zoo inspect [key=value ...]

Show what was read: counts by cohort and class, frame rates, and skipped walks with their reasons.
A picture of walks as `encoder` sees them, and a CSV file of every walk's gait parameters,
go to the folder `out` (default: runs/inspect).
The keys are those of `zoo fit`.
"""

from pathlib import Path

from zoo.config.compose import resolve
from zoo.config.grammar import gather
from zoo.files.console import results


def run(settings: list[str]) -> None:
    config = resolve(gather(settings))
    from zoo.encoding.data import create_data
    from zoo.encoding.measures import named_gait_table
    from zoo.encoding.parts import declared_input
    from zoo.files.storage import atomic
    from zoo.files.tables import write_csv
    from zoo.report.inspection import inspect_data

    data = create_data(config)
    data.setup()
    wanted = declared_input(config, data)
    folder = Path(config["out"] or "runs/inspect")
    folder.mkdir(parents=True, exist_ok=True)
    inspect_data(data, wanted, folder / f"{config['data']['name']}.png")
    table = folder / f"{config['data']['name']}_gait_parameters.csv"
    with atomic(table) as partial:
        write_csv(named_gait_table(data), partial)
    results.print(f"Gait parameters: {table}", soft_wrap=True)
