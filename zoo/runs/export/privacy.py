"""An export goes to other people, so no vector in it may come from fewer than three subjects."""

from collections.abc import Iterator

import numpy as np
from sklearn.metrics import pairwise_distances_argmin_min

from zoo.decision.averaging import by_group
from zoo.encoding.parts import create_head
from zoo.errors import ZooError, warn
from zoo.files.tensors import read_tensors
from zoo.methods.assemble import heads_of
from zoo.motion.people import LEAST_SUBJECTS, shared_centres
from zoo.runs.familiarity import Familiarity
from zoo.runs.result import Result
from zoo.runs.saved_model import SavedModel
from zoo.runs.saving import TENSORS, TRAINING


def require_anonymous(saved: SavedModel, result: Result) -> None:
    if reason := next(_exposures(saved, result), None):
        raise ZooError(f"this run cannot be exported: {reason}")
    if (rare := _rare_classes(result)) and "simulated data" not in result.marks:
        warn(
            f"class {rare[0]} has under {LEAST_SUBJECTS} subjects. Their features are not stored, but the "
            "head's weights for that class resemble them; before you publish this model, merge the class "
            "with a neighbour and fit again"
        )


def without_individuals(familiar: Familiarity, result: Result) -> Familiarity:
    """Format 2 kept a centre for each grade, however few subjects had it."""
    counts = [count for _, count in sorted(result.people_per_class.items()) if count]
    if result.format_version > 2 or min(counts) >= LEAST_SUBJECTS:
        return familiar
    grades = np.repeat(np.arange(len(counts)), counts)
    centres = shared_centres(np.array(familiar.centres)[grades], grades, np.arange(len(grades)))
    return familiar.model_copy(update={"centres": centres.round(3).tolist()})


def _rare_classes(result: Result) -> list[str]:
    return [name for name, count in result.people_per_class.items() if 0 < count < LEAST_SUBJECTS]


def _exposures(saved: SavedModel, result: Result) -> Iterator[str]:
    if result.n_people < LEAST_SUBJECTS:
        yield f"with only {result.n_people} subjects, what it learned would describe them"
    rare = _rare_classes(result)
    for head in heads_of(saved.config):
        if create_head(head).is_transductive:
            yield f"head={head.name} keeps every training walk's features"
        if head.name in ("nearest_mean", "lda") and rare:
            yield f"head={head.name} keeps the mean of class {rare[0]}, which has too few subjects"
        if head.name == "nystroem" and result.format_version < 3:
            yield "its head=nystroem keeps single training walks; fit it again with this version"
    if "quantile_match" in saved.config.decide.stages:
        yield "decide=quantile_match keeps the feature values of single training walks"
    yield from _copies(saved)


def _copies(saved: SavedModel) -> Iterator[str]:
    """A plugin's head or stage may keep a walk's features, or a subject's mean."""
    if not (saved.folder / TRAINING).is_file():
        return
    training = {key: tensor.numpy() for key, tensor in read_tensors(saved.folder / TRAINING).items()}
    features = training["features"].astype(float)
    own = np.concatenate([features, by_group(features, training["people"])])
    own = own[np.count_nonzero(own, axis=1) > 1]  # a single number may match by chance
    for key, tensor in read_tensors(saved.folder / TENSORS).items():
        is_learned_from_rows = ".head." in key or key.startswith("decide.")
        if is_learned_from_rows and len(own) and tensor.numel() and tensor.shape[-1:] == own.shape[1:]:
            rows = tensor.double().nan_to_num(0, 0, 0).reshape(-1, own.shape[1]).numpy()
            nearest, distances = pairwise_distances_argmin_min(rows, own)
            if (distances < 1e-4 * np.linalg.norm(own[nearest], axis=1)).any():
                yield f"{key.removeprefix('model.')} holds the features of a single subject"
