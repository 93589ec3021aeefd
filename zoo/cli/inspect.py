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
    from zoo.encoding.parts import declared_input, suited
    from zoo.files.storage import spare_users_file
    from zoo.files.tables import write_csv
    from zoo.report.contact_sheet import SIGNATURE
    from zoo.report.inspection import inspect_data

    folder = Path(config.out or "runs/inspect")
    picture, table = folder / f"{config.data.name}.png", folder / f"{config.data.name}_gait_parameters.csv"
    spare_users_file(table, "cohort,subject,walk,visit,label,kind")
    if not table.exists():  # the picture beside our table is ours, signed or not
        spare_users_file(picture, SIGNATURE)
    data = create_data(config)
    data.setup()
    inspect_data(data, declared_input(suited(config, data).each_member[0].encoder, data), picture)
    write_csv(named_gait_table(data), table)
    results.print(f"Gait parameters: {table}", soft_wrap=True)
