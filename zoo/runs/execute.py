"""One configuration, from files to a finished run."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from zoo.config import Config, arguments
from zoo.data import Data, create_data
from zoo.errors import recorded_warnings
from zoo.evaluation import protocols
from zoo.evaluation.evaluator import everything, fit_trials, tested
from zoo.evaluation.summary import summarise
from zoo.files.storage import write_json
from zoo.files.tables import write_csv
from zoo.runs.folder import MODEL, PREDICTIONS, RESULT, claimed
from zoo.runs.formats import FORMAT_VERSION
from zoo.runs.provenance import marks, versions
from zoo.runs.run import Run
from zoo.runs.saved_model import save_model
from zoo.training.assemble import create_method


def execute(config: Config) -> Run:
    """Cross-validate, and save the first seed's fit on everything."""
    started = time.perf_counter()
    with claimed(config) as folder, recorded_warnings() as warnings:
        data = create_data(config)
        data.setup()
        protocol = protocols.resolve(config["protocol"]["name"], data.recordings)
        folds = protocols.make_folds(protocol, data.recordings, **arguments(config["protocol"]))
        method = create_method(config, data)
        seeds = range(config["seed"], config["seed"] + config["seeds"])
        wanted = [(fold, seed) for fold in folds for seed in seeds]
        *trials, final = fit_trials(method, [*wanted, (everything(data.recordings), seeds[0])])
        predictions = tested(trials, data.classes)
        result = {
            "format_version": FORMAT_VERSION,
            **_scores(predictions, data, protocol, folds),
            "marks": marks(data, method.encoders),
            "warnings": warnings,
            "seeds": list(seeds),
            "encoded_clips": method.encoded_clips,
            "seconds": time.perf_counter() - started,
            "versions": versions(),
        }
        save_model(folder.draft / MODEL, config, data, method, final.model)
        write_csv(predictions, folder.draft / PREDICTIONS)
        write_json(folder.draft / RESULT, result)
        folder.publish(config)
    return Run(folder.path)


def _scores(
    predictions: pd.DataFrame, data: Data, protocol: str, folds: Sequence[protocols.Fold]
) -> dict[str, Any]:
    membership = repr([(fold.name, [walk.key for walk in fold.test]) for fold in folds])
    return {
        **summarise(predictions, data.classes, by_fold=protocol in protocols.SCORED_BY_FOLD),
        "classes": list(data.classes.names),
        "protocol": protocol,
        "skipped": [asdict(skipped) for skipped in data.recordings.skipped],
        "data_digest": data.recordings.digest,
        "folds_digest": hashlib.sha256(membership.encode()).hexdigest(),
    }
