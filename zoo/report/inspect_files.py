"""All the files of `zoo inspect`."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from zoo.config.schema import Config
from zoo.config.sections import Part
from zoo.encoder import Input
from zoo.encoding.data import create_data, read_all
from zoo.encoding.loading import bare_encoder
from zoo.encoding.parts import suited
from zoo.errors import ZooError
from zoo.files.console import print_rows, progress, results
from zoo.files.outputs import Outputs
from zoo.files.tables import write_csv
from zoo.motion.classes import Classes
from zoo.motion.measures import UNITS, Gait
from zoo.motion.walk import NothingUsable, Recordings, Walk
from zoo.report import walk_page
from zoo.report.contact_sheet import SIGNATURE
from zoo.report.films import write_films
from zoo.report.inspection import inspect_data

NAMES = ["cohort", "subject", "walk"]
MEASURE_COLUMNS = [
    *NAMES,
    "visit",
    "label",
    "kind",
    *(f"{name} ({unit})" for name, unit in UNITS.items()),
    "view",
    "note",
]
EVENT_COLUMNS = [*NAMES, "time", "side", "event"]
MOST_PRINTED = 20


def write_inspection(
    config: Config, paths: Sequence[str], folder: Path, name: str, keypoints: bool, drawn: bool
) -> None:
    """Of the recordings at `paths`, or else of the configured data."""
    data = create_data(config)
    try:
        if paths:
            data.recordings = read_all(data, paths, config.data, config.data.subjects)
            data.classes = Classes.of(data.recordings.walks, config.data.classes)
            data.recordings.walks = data.classes.respelt(data.recordings.walks)
            data.classes.indices(data.recordings.labelled)
        data.setup()
    except NothingUsable as fault:
        write_films(data, fault.found, folder, keypoints, drawn, config.overwrite)
        raise
    if (keypoints or drawn) and not data.recordings.films:
        raise ZooError("keypoints= and film= would have no effect: none of these recordings is a video")
    encoder, recordings = suited(config, data).each_member[0].encoder, data.recordings
    picture, pages = (
        folder / f"{name}.png",
        walk_page.paths_of(folder / f"{name}.html", len(recordings.walks)),
    )
    measures, events = folder / f"{name}_gait_parameters.csv", folder / f"{name}_events.csv"
    signatures = {
        measures: ",".join(MEASURE_COLUMNS[:6]),
        events: ",".join(EVENT_COLUMNS),
        picture: SIGNATURE,
        **dict.fromkeys(pages, walk_page.SIGNATURE),
    }
    # Removing a few rows or files is a usual way to correct what an inspection found.
    outputs = Outputs(_inputs(config, paths, recordings), config.overwrite, may_shrink=True)
    for path, signature in signatures.items():
        outputs.check(path, signature)
    write_films(data, recordings, folder, keypoints, drawn, config.overwrite)
    inspect_data(data, _input_of(encoder), picture, outputs)

    rows, timed, cards = [], [], []
    with progress("Measuring", len(recordings.walks), after_seconds=2) as advance:
        for walk in recordings.walks:
            gait = data.gait(walk)
            rows.append(
                [
                    *walk.key,
                    walk.visit,
                    walk.label,
                    walk.kind,
                    *gait.values.values(),
                    walk.view,
                    _note(walk, gait),
                ]
            )
            timed += [
                (*walk.key, walk.history.starts[each.bout] + each.time, *each[2:]) for each in gait.events
            ]
            cards.append(walk_page.card_of(walk, gait))
            advance(1)
    table = pd.DataFrame(rows, columns=MEASURE_COLUMNS).round(4)
    _print(table)
    skipped = pd.DataFrame(
        [(each.cohort, each.subject, each.walk, f"skipped: {each.reason}") for each in recordings.skipped],
        columns=[*NAMES, "note"],
    )
    tables = {
        measures: pd.concat([table, skipped]) if len(skipped) else table,
        events: pd.DataFrame(timed, columns=EVENT_COLUMNS).round(3),
    }
    for path, content in tables.items():
        with outputs.writing(path, signatures[path]) as draft:
            write_csv(content, draft)
    walk_page.write_pages(cards, recordings, pages, outputs)
    results.print(f"Gait parameters: {measures}\nEvents: {events}\nEach walk: {pages[0]}", soft_wrap=True)


def _inputs(config: Config, paths: Sequence[str], recordings: Recordings) -> list[object]:
    """Each recording, with the paths given. No setting counts, since one inspects again to correct one."""
    named = paths or [path for key in ("path", "extra") if (path := getattr(config.data, key, None))]
    places = [Path(path).expanduser().resolve() for path in named]
    if config.data.name == "demo":
        return ["demo", *places]
    return [(place, walk.source_digest) for place in places or [Path()] for walk in recordings.walks]


def _input_of(encoder: Part) -> Input:
    """The default encoder takes the default input. To make it would add half to a short command's time."""
    is_default = encoder == Part(name="motionagformer_s")
    return Input() if is_default else bare_encoder(encoder.name, encoder.arguments).input


def _note(walk: Walk, gait: Gait) -> str:
    """Warnings, then why any measure is empty, then what was done."""
    warnings = walk.history.warnings
    done = [remark.text for remark in walk.history.remarks if remark.text not in warnings]
    return "; ".join(filter(None, [*warnings, gait.note, *done]))


def _print(table: pd.DataFrame) -> None:
    if len(table) > MOST_PRINTED:
        return
    shown = {"speed": 2, "cadence": 0, "step_length": 2, "double_support": 0, "stoop": 0}
    rows = [["walk", "view", *(f"{name.replace('_', ' ')}\n{UNITS[name]}" for name in shown)]]
    for _, row in table.iterrows():
        values = ((row[f"{name} ({UNITS[name]})"], digits) for name, digits in shown.items())
        rows.append(
            [row["walk"], row["view"], *("–" if pd.isna(v) else f"{v:z.{digits}f}" for v, digits in values)]
        )
    print_rows(rows, results)
    results.print()
