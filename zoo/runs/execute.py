"""One configuration, from files to a finished run."""

import hashlib
import time
from dataclasses import asdict
from typing import Any

import pandas as pd

from zoo.config.compose import Config
from zoo.decision.chain import Grader, widest_scope
from zoo.errors import recorded_warnings
from zoo.evaluation.ceiling import grouping_ceilings
from zoo.evaluation.evaluator import tested
from zoo.evaluation.protocols import SCORED_BY_FOLD
from zoo.evaluation.summary import summarise
from zoo.files.storage import write_json
from zoo.files.tables import write_csv
from zoo.runs.diagnosis import cohort_predictability, diagnose
from zoo.runs.folder import FLOOR, MODEL, PREDICTIONS, RESULT, WALKS, claimed
from zoo.runs.formats import FORMAT_VERSION
from zoo.runs.provenance import marks, versions
from zoo.runs.run import Run
from zoo.runs.saved_model import save_model
from zoo.runs.workbench import Fitted, Setting, Workbench, seeds_of
from zoo.tracking.upload import log_run


def execute(config: Config, study: Workbench | None = None) -> Run:
    """Cross-validate. Outside a study, also save the first seed's fit on everything."""
    bench = study or Workbench()
    with claimed(config) as folder:
        scope = widest_scope(config["decide"])
        setting = bench.setting(config)
        data = setting.data
        fitted = bench.fitted(config, setting, folder.workspace, with_final=study is None)
        started, encoded = time.perf_counter(), fitted.method.encoded_clips
        with recorded_warnings() as warnings:
            predictions = tested(fitted.trials, config["decide"], data.classes)
            if fitted.final:
                grader = Grader.fitted(
                    fitted.final.model, config["decide"], fitted.final.fold.train, data.classes
                )
                save_model(folder.draft / MODEL, config, data, fitted.method, grader)
        seconds = fitted.seconds + time.perf_counter() - started
        floor = bench.floor(config, setting)
        result = {
            "format_version": FORMAT_VERSION,
            **_scores(predictions, floor, setting),
            **_of_data(setting),
            **_of_fits(fitted, setting),
            "scope": scope,
            "marks": marks(data, fitted.method.encoders, config),
            "warnings": list(dict.fromkeys(setting.warnings + fitted.warnings + warnings)),
            "seeds": list(seeds_of(config)),
            "encoded_clips": fitted.method.encoded_clips - (encoded if fitted.reused else 0),
            "seconds": seconds,
            "versions": versions(),
        }
        write_csv(predictions, folder.draft / PREDICTIONS)
        write_csv(floor, folder.draft / FLOOR)
        write_json(folder.draft / WALKS, diagnose(fitted.trials[0].model, data, predictions))
        write_json(folder.draft / RESULT, result)
        folder.publish(config)
    run = Run(folder.path)
    log_run(run, config["logger"], group=folder.path.parent.name if study else folder.path.name)
    return run


def _scores(predictions: pd.DataFrame, floor: pd.DataFrame, setting: Setting) -> dict[str, Any]:
    own, by_speed = (
        summarise(table, setting.data.classes, setting.protocol in SCORED_BY_FOLD)
        for table in (predictions, floor)
    )
    return own | {"gait_speed": {key: by_speed[key] for key in ("macro_f1", "macro_f1_interval", "qwk")}}


def _of_data(setting: Setting) -> dict[str, Any]:
    recordings = setting.data.recordings
    membership = repr([(fold.name, [walk.key for walk in fold.test]) for fold in setting.folds])
    return {
        "classes": list(setting.data.classes.names),
        "protocol": setting.protocol,
        "skipped": [asdict(skipped) for skipped in recordings.skipped],
        "grouping_ceilings": grouping_ceilings(recordings.labelled),
        "data_digest": recordings.digest,
        "folds_digest": hashlib.sha256(membership.encode()).hexdigest(),
    }


def _of_fits(fitted: Fitted, setting: Setting) -> dict[str, Any]:
    first = fitted.trials[0].model
    return {
        "n_parameters": first.n_parameters,
        "precision": fitted.method.precision,
        "cohort_predictability": cohort_predictability(first, setting.data.recordings.labelled),
        "fits": [
            {"fold": trial.fold.name, "seed": trial.seed, **notes}
            for trial in fitted.trials
            if (notes := trial.model.notes([walk.unlabelled() for walk in trial.fold.test]))
        ],
    }
