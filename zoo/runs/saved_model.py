"""A run's `model/`: what was learned as safetensors, and what it depends on as JSON."""

import copy
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import safetensors.torch
from safetensors import SafetensorError

from zoo.config import Config
from zoo.data import Data, Source, create_data
from zoo.errors import ZooError, warn
from zoo.evaluation.evaluator import prediction_table
from zoo.files.storage import write_json
from zoo.motion.classes import Classes
from zoo.motion.walk import Walk
from zoo.runs.formats import FORMAT_VERSION, read_versioned
from zoo.training.assemble import create_method
from zoo.training.method import Method, Model

CARD, TENSORS = "model.json", "model.safetensors"
DIGEST_LENGTH = 16  # enough to recognise a training walk


def save_model(folder: Path, config: Config, data: Data, method: Method, model: Model) -> None:
    """Released weights and the SMPL file are recorded by name and digest, never copied."""
    walks = data.recordings.labelled
    card = {
        "format_version": FORMAT_VERSION,
        "config": config,
        "classes": data.classes.names,
        "encoders": [{"name": e.name, "weights": e.weights, "digest": e.digest} for e in method.encoders],
        "body": {"name": data.body.name, "digest": data.body.digest},
        "kinds": sorted({walk.kind for walk in walks}),
        "walks": sorted({walk.digest[:DIGEST_LENGTH] for walk in walks}),
    }
    write_json(folder / CARD, card)
    tensors = {key: tensor.detach().cpu().contiguous().clone() for key, tensor in model.state().items()}
    (folder / TENSORS).write_bytes(safetensors.torch.save(tensors))


class SavedModel:
    """`moved` gives new paths for "weights" and "body"."""

    def __init__(self, folder: Path, moved: Mapping[str, str]) -> None:
        if not (folder / CARD).is_file():
            raise ZooError(f"{folder.parent} holds no model; `zoo fit` saves one")
        self.card = read_versioned(folder / CARD)
        config = _relocated(self.card["config"], moved)
        self.data = create_data(config)
        self.data.classes = Classes(tuple(self.card["classes"]))
        method = create_method(config, self.data)
        for encoder, recorded in zip(method.encoders, self.card["encoders"], strict=True):
            if encoder.digest != recorded["digest"]:
                raise ZooError(
                    f"the weights of {encoder.name} ({encoder.weights}) are not those that {folder.parent} "
                    f"was fitted with ({recorded['weights']}); give that file as weights="
                )
        try:
            self.model = method.restore(safetensors.torch.load_file(folder / TENSORS))
        except (SafetensorError, FileNotFoundError, KeyError, RuntimeError) as error:
            raise ZooError(f"{folder / TENSORS} is damaged, or does not fit its model: {error}") from error

    def predict(self, source: Source) -> pd.DataFrame:
        """A row for every walk. One that is unusable has no prediction, and its reason under `skipped`."""
        recordings = self.data.read(source)
        recordings.warn_of_skipped()
        walks, classes = recordings.walks, self.data.classes
        self._warn_of_differences(walks)
        posteriors = np.empty((0, len(classes)))
        if walks:
            posteriors = self.model.posteriors(self.model.features([walk.unlabelled() for walk in walks]))
        skipped = pd.DataFrame(recordings.skipped, columns=["cohort", "subject", "walk", "reason"])
        parts = [prediction_table(walks, posteriors, classes), skipped.rename(columns={"reason": "skipped"})]
        return pd.concat(parts, ignore_index=True)

    def _warn_of_differences(self, walks: Sequence[Walk]) -> None:
        if new := sorted({walk.kind for walk in walks} - set(self.card["kinds"])):
            warn(
                f"the model was fitted on {' and '.join(self.card['kinds'])} walks, but these include "
                f"{' and '.join(new)}; their joints lie differently, so grades may be off"
            )
        body = self.card["body"]
        if self.data.body.digest != body["digest"] and any(walk.pose is not None for walk in walks):
            warn(f"the model was fitted with another body ({body['name']}), so grades may be off")
        known = set(self.card["walks"])
        if seen := sum(walk.digest[:DIGEST_LENGTH] in known for walk in walks):
            warn(f"the model was trained on {seen} of these {len(walks)} walks, so their grades flatter it")


def _relocated(saved: Config, moved: Mapping[str, str]) -> Config:
    """The saved configuration, as it applies on this machine."""
    config: dict[str, Any] = copy.deepcopy(saved) | moved
    config["trainer"] = {"accelerator": "auto"}
    for key, keywords in (("weights", ("auto", "released", "random")), ("body", ("builtin",))):
        if config[key] not in keywords and not Path(config[key]).expanduser().is_file():
            raise ZooError(f"the model needs the file {config[key]}; say where it is with {key}=PATH")
    return config
