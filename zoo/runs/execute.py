"""One configuration, from files to a finished run."""

import hashlib
import time
from dataclasses import asdict

from zoo.config import Config, arguments
from zoo.data import create_data
from zoo.decision.chain import Grader, widest_scope
from zoo.errors import recorded_warnings
from zoo.evaluation import protocols
from zoo.evaluation.evaluator import everything, fit_trials, tested, without_short_training
from zoo.evaluation.summary import summarise
from zoo.files.storage import write_json
from zoo.files.tables import write_csv
from zoo.runs.folder import MODEL, PREDICTIONS, RESULT, claimed
from zoo.runs.formats import FORMAT_VERSION
from zoo.runs.provenance import marks, versions
from zoo.runs.run import Run
from zoo.runs.saved_model import save_model
from zoo.training.assemble import create_method
from zoo.training.parts import suit_to_data


def execute(config: Config) -> Run:
    """Cross-validate, and save the first seed's fit on everything."""
    started = time.perf_counter()
    with claimed(config) as folder, recorded_warnings() as warnings:
        scope = widest_scope(config["decide"])
        data = create_data(config)
        data.setup()
        suit_to_data(config, data)
        protocol = protocols.resolve(config["protocol"]["name"], data.recordings)
        folds = protocols.make_folds(protocol, data.recordings, **arguments(config["protocol"]))
        *folds, whole = (
            without_short_training(fold, config["data"]["min_train_frames"])
            for fold in (*folds, everything(data.recordings))
        )
        method = create_method(config, data, folder.workspace)
        seeds = range(config["seed"], config["seed"] + config["seeds"])
        wanted = [(fold, seed) for fold in folds for seed in seeds]
        *trials, final = fit_trials(method, [*wanted, (whole, seeds[0])])
        predictions = tested(trials, config["decide"], data.classes)
        membership = repr([(fold.name, [walk.key for walk in fold.test]) for fold in folds])
        result = {
            "format_version": FORMAT_VERSION,
            **summarise(predictions, data.classes, by_fold=protocol in protocols.SCORED_BY_FOLD),
            "classes": list(data.classes.names),
            "protocol": protocol,
            "scope": scope,
            "skipped": [asdict(skipped) for skipped in data.recordings.skipped],
            "data_digest": data.recordings.digest,
            "folds_digest": hashlib.sha256(membership.encode()).hexdigest(),
            "marks": marks(data, method.encoders),
            "warnings": warnings,
            "seeds": list(seeds),
            "n_parameters": final.model.n_parameters,
            "fits": [
                {"fold": trial.fold.name, "seed": trial.seed, **notes}
                for trial in trials
                if (notes := trial.model.notes([walk.unlabelled() for walk in trial.fold.test]))
            ],
            "encoded_clips": method.encoded_clips,
            "seconds": time.perf_counter() - started,
            "versions": versions(),
        }
        grader = Grader.fitted(final.model, config["decide"], whole.train, data.classes)
        save_model(folder.draft / MODEL, config, data, method, grader)
        write_csv(predictions, folder.draft / PREDICTIONS)
        write_json(folder.draft / RESULT, result)
        folder.publish(config)
    return Run(folder.path)
