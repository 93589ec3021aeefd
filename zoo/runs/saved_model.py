"""A run's `model/`: what was learned as safetensors, and what it depends on as JSON."""

import copy
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import safetensors.torch
from safetensors import SafetensorError

from zoo.config.compose import KEYWORDS, Config
from zoo.decision.chain import Grader
from zoo.encoding.data import Data, Source, create_data
from zoo.encoding.source import code_digest
from zoo.errors import ZooError, warn
from zoo.evaluation.evaluator import prediction_table
from zoo.files.storage import write_json
from zoo.files.tensors import write_tensors
from zoo.methods.assemble import create_method
from zoo.methods.method import Method, prefixed, under
from zoo.motion.classes import Classes
from zoo.motion.walk import Walk
from zoo.registry import REGISTRIES
from zoo.runs.formats import FORMAT_VERSION, read_versioned
from zoo.runs.provenance import plugins_of

CARD, TENSORS = "model.json", "model.safetensors"
DIGEST_LENGTH = 16  # enough to recognise a training walk


def save_model(folder: Path, config: Config, data: Data, method: Method, grader: Grader) -> None:
    """Released weights, the SMPL file and plugins' code are recorded by name and digest, never copied."""
    walks = data.recordings.labelled
    card = {
        "format_version": FORMAT_VERSION,
        "config": config,
        "classes": data.classes.names,
        "encoders": [{"name": e.name, "weights": e.weights, "digest": e.digest} for e in method.encoders],
        "body": {"name": data.body.name, "digest": data.body.digest},
        "plugins": plugins_of(config),
        "kinds": sorted({walk.kind for walk in walks}),
        "walks": sorted({walk.digest[:DIGEST_LENGTH] for walk in walks}),
    }
    write_json(folder / CARD, card)
    state = prefixed("model", grader.model.state()) | prefixed("decide", grader.state())
    write_tensors(folder / TENSORS, state)


class SavedModel:
    """`moved` gives new paths for "body", and for "weights" or one "weights.ENCODER".

    `precision` is that of the fit: a model that was fitted in float32 never takes the fast path.
    """

    def __init__(self, folder: Path, moved: Mapping[str, str], precision: str) -> None:
        if not (folder / CARD).is_file():
            raise ZooError(f"{folder.parent} holds no model: `zoo fit` saves one, `zoo compare` does not")
        self.card = read_versioned(folder / CARD)
        self._check_plugins()
        config = _relocated(self.card["config"], moved)
        if precision == "float32":
            config["precision"] = precision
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
            state = safetensors.torch.load_file(folder / TENSORS)
            model = method.restore(under("model", state))
            self.grader = Grader.restored(model, config["decide"], under("decide", state))
        except (SafetensorError, FileNotFoundError, KeyError, RuntimeError) as error:
            raise ZooError(f"{folder / TENSORS} is damaged, or does not fit its model: {error}") from error

    def predict(self, source: Source) -> pd.DataFrame:
        """A row for every walk. One that is unusable has no prediction, and its reason under `skipped`."""
        recordings = self.data.read(source)
        recordings.warn_of_skipped()
        walks, classes = recordings.walks, self.data.classes
        self._warn_of_differences(walks)
        posteriors = self.grader.posteriors(walks) if walks else np.empty((0, len(classes)))
        skipped = pd.DataFrame(recordings.skipped, columns=["cohort", "subject", "walk", "reason"])
        parts = [prediction_table(walks, posteriors, classes), skipped.rename(columns={"reason": "skipped"})]
        return pd.concat(parts, ignore_index=True)

    def _check_plugins(self) -> None:
        for plugin in self.card["plugins"]:
            registry, name = REGISTRIES[plugin["kind"]], plugin["name"]
            if registry.listed_as(name) not in registry.names():
                files = self.card["config"]["plugins"]
                advice = f"if you trust it, pass plugins={' plugins='.join(files)}" if files else "install it"
                raise ZooError(f"the model needs the plugin {registry.kind} '{name}'; {advice}")
            if code_digest(registry.factory(name)) != plugin["digest"]:
                warn(f"the code of the {registry.kind} '{name}' has changed since the fit; grades may be off")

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
    config: Config = copy.deepcopy(saved) | {"trainer": {"accelerator": "auto"}, "plugins": []}
    config["body"] = _found("body", moved.get("body", config["body"]))
    for member in config.get("members", [config]):
        # In an ensemble, plain weights= moves only what was a file.
        takes_plain = member is config or member["weights"] not in KEYWORDS["weights"]
        weights = moved.get("weights", member["weights"]) if takes_plain else member["weights"]
        member["weights"] = _found("weights", moved.get(f"weights.{member['encoder']['name']}", weights))
    return config


def _found(key: str, value: str) -> str:
    if value not in KEYWORDS[key] and not Path(value).expanduser().is_file():
        raise ZooError(f"the model needs the file {value}; say where it is with {key}=PATH")
    return value
