"""What a grid will do: each cell's folder, whether it is finished, and how much work it is."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console

from zoo.config.compose import KEYWORDS, Config, members
from zoo.decision.chain import create_stages
from zoo.encoding.parts import create_head, encodes_each_fold
from zoo.errors import ZooError
from zoo.files.console import plain_table
from zoo.files.storage import file_digest
from zoo.runs.folder import folder_name, is_finished
from zoo.runs.provenance import plugins_of
from zoo.runs.workbench import Setting, Workbench, fitting_key
from zoo.studies.grid import Cell


@dataclass(frozen=True)
class Step:
    """A cell and its work, in words. One that is known to be impossible has a `refusal` instead."""

    cell: Cell
    work: str = ""
    refusal: str | None = None

    @property
    def folder(self) -> Path:
        return Path(self.cell.config["out"])

    @property
    def is_done(self) -> bool:
        return self.refusal is None and is_finished(self.folder) and not self.cell.config["overwrite"]


def make_plan(cells: Sequence[Cell], study: Path, bench: Workbench) -> list[Step]:
    """Give each cell its folder. Cells that share their fits become neighbours, so they fit once."""
    sharing: dict[str, list[Step]] = {}
    for cell in cells:
        try:
            setting = bench.setting(cell.config)
            cell.config["out"] = str(study / _name(cell.config, setting))
            step = Step(cell, _work(cell.config, setting))
        except ZooError as error:
            step = Step(cell, refusal=str(error))
        group = sharing.setdefault(fitting_key(cell.config), [])
        refits = step.refusal or not any(not other.is_done and not other.refusal for other in group)
        group.append(step if refits else Step(cell, "no new fit"))
    return [step for group in sharing.values() for step in group]


def pending(plan: Sequence[Step]) -> list[Step]:
    """What is left to run, once for each folder."""
    steps: dict[Path, Step] = {}
    for step in plan:
        if not step.refusal and not step.is_done:
            steps.setdefault(step.folder, step)
    return list(steps.values())


def print_plan(plan: Sequence[Step], study: Path, console: Console) -> None:
    table = plain_table("cell", "work")
    for step in plan:
        table.add_row(
            step.cell.label, "refused" if step.refusal else "finished" if step.is_done else step.work
        )
    console.print(f"Plan for {study}", style="bold", soft_wrap=True)
    console.print(table)


def _name(config: Config, setting: Setting) -> str:
    """It changes with all that shapes the result, so edited data, weights or plugins never pass for done."""
    files = [member["weights"] for member in members(config) if member["weights"] not in KEYWORDS["weights"]]
    identity = [
        fitting_key(config),
        config["decide"],
        sorted(walk.digest + walk.visit for walk in setting.data.recordings.walks),
        setting.data.recordings.digest,
        setting.data.body.digest,
        plugins_of(config),
        [file_digest(Path(file)) if Path(file).is_file() else None for file in files],
    ]
    digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
    return f"{folder_name(config['encoder']['name'] + '-' + config['head']['name'])[:80]}-{digest[:8]}"


def _work(config: Config, setting: Setting) -> str:
    create_stages(config["decide"])
    folds, passes, trained = len(setting.folds), 0, False
    for member in members(config):
        create_head(member)
        each_fold = encodes_each_fold(member, setting.data)
        if member["adapt"]["name"] == "frozen":
            passes += folds if each_fold else 1
        else:
            trained = True
    fits = folds * config["seeds"] * config["ensemble"]["seeds"] * len(members(config))
    encoding = f", {passes} encoder pass{'es' * (passes > 1)} at most" if passes else ""
    return f"{fits} {'trainings' if trained else 'head fits'}{encoding}"
