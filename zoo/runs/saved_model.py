"""A run's `model/`: what was learned as safetensors, and what it depends on as JSON."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from zoo.config.schema import Config
from zoo.config.sections import Columns
from zoo.encoding.data import DataModule, Source, create_data, read_all
from zoo.encoding.loading import LoadedEncoder
from zoo.encoding.parts import is_from_scratch, servable
from zoo.encoding.source import code_digest
from zoo.errors import ZooError, warn
from zoo.evaluation.evaluator import prediction_table
from zoo.files.storage import write_json
from zoo.files.tensors import prefixed, read_tensors, under, write_tensors
from zoo.methods.assemble import create_restorer, restore_model
from zoo.methods.grader import Grader
from zoo.methods.method import Method
from zoo.methods.work import used_by
from zoo.motion.classes import Classes
from zoo.motion.walk import Walk
from zoo.registry import REGISTRIES
from zoo.runs.formats import FORMAT_VERSION, Damaged
from zoo.runs.model_card import ModelCard, Named, Plugin, Weights

CARD, TENSORS = "model.json", "model.safetensors"
DIGEST_LENGTH = 16  # enough to recognise a training walk


def save_model(folder: Path, config: Config, data: DataModule, method: Method, grader: Grader) -> None:
    """Released weights, the SMPL file and plugins' code are recorded by name and digest, never copied."""
    walks = data.recordings.labelled
    card = ModelCard(
        format_version=FORMAT_VERSION,
        config=config,
        classes=data.classes.names,
        encoders=[
            Weights(name=each.name, weights=each.weights, digest=each.digest) for each in method.encoders
        ],
        body=Named(name=data.body.name, digest=data.body.digest),
        plugins=_plugins_of(config),
        kinds=sorted({walk.kind for walk in walks}),
        estimators=tuple(sorted({walk.history.estimator for walk in walks if walk.history.estimator})),
        walks=sorted({walk.digest[:DIGEST_LENGTH] for walk in walks}),
    )
    write_json(folder / CARD, card.plain() | {"config": config.plain()})
    state = prefixed("model", grader.model.state()) | prefixed("decide", grader.state())
    write_tensors(folder / TENSORS, state)


class SavedModel:
    """`precision` is that of the fit: a model that was fitted in float32 never takes the fast path."""

    def __init__(self, folder: Path, moved: Mapping[str, str], precision: str) -> None:
        if not folder.is_dir():
            raise ZooError(f"{folder.parent} holds no model: `zoo fit` saves one, `zoo compare` does not")
        self.folder, self.card = folder, ModelCard.read(folder / CARD)
        self._check_plugins()
        config = self.card.config_here(moved)
        if precision == "float32":
            config = config.replace(precision=precision)
        self.data = create_data(config)
        self.data.classes, self.data.format_1 = Classes(self.card.classes), self.card.format_version == 1
        restorers = [create_restorer(member, config, self.data) for member in config.each_member]
        self._inputs = [(each.encoder.name, each.encoder.module.input) for each in restorers]
        pairs = zip(config.each_member, restorers, strict=True)
        self._check_weights([each.encoder for member, each in pairs if not is_from_scratch(member)])
        if self.card.has_false_rates and any(each.encoder.module.input.frames is None for each in restorers):
            warn(
                "this model was fitted when data.resample=stride distorted speed and cadence, "
                "and is given walks with the same distortion; fit it again"
            )
        state = read_tensors(folder / TENSORS)
        try:
            model = restore_model(restorers, config.ensemble.seeds, under("model", state))
            self.grader = Grader.restored(model, config.decide, under("decide", state))
        except (KeyError, RuntimeError) as error:
            raise ZooError(f"{folder / TENSORS} is damaged, or does not fit its model: {error}") from error

    def predict(self, sources: Sequence[Source], defaults: Columns) -> pd.DataFrame:
        """A row for every walk. One that is unusable has no prediction, and its reason under `skipped`."""
        recordings = servable(read_all(self.data, sources, defaults), self.data, self._inputs)
        recordings.warn_of_skipped()
        walks, classes = recordings.walks, self.data.classes
        self._warn_of_differences(walks)
        posteriors = self.grader.posteriors(walks) if walks else np.empty((0, len(classes)))
        skipped = pd.DataFrame(recordings.skipped, columns=["cohort", "subject", "walk", "reason"])
        parts = [prediction_table(walks, posteriors, classes), skipped.rename(columns={"reason": "skipped"})]
        warnings = [" | ".join(self._warnings_of(walk)) or None for walk in walks]
        return pd.concat(parts, ignore_index=True).assign(warning=pd.Series(warnings, dtype=object))

    def _warnings_of(self, walk: Walk) -> list[str]:
        found = [*walk.history.warnings, *dict.fromkeys(reason for _, reason in walk.findings.doubts)]
        if walk.findings.is_front and not any(kind.endswith("front") for kind in self.card.kinds):
            found.append("it is seen from the front, and the model knows only side views and 3D")
        if self.card.estimators and walk.history.estimator not in (None, *self.card.estimators):
            found.append(
                f"its keypoints are {walk.history.estimator}'s, and the model's were {self.card.estimators[0]}'s"
            )
        if len(found) > len(walk.history.warnings):
            warn(f"walk {'/'.join(walk.key)}: {found[-1]}, so its grade may be far off")
        return found

    def _check_plugins(self) -> None:
        for plugin in self.card.plugins:
            registry = REGISTRIES[plugin.kind]
            if registry.listed_as(plugin.name) not in registry.names():
                files = self.card.config.plugins
                advice = f"if you trust it, pass plugins={' plugins='.join(files)}" if files else "install it"
                raise ZooError(f"the model needs the plugin {plugin.kind} '{plugin.name}'; {advice}")
        now = {(each.kind, each.name): each for each in _plugins_of(self.card.config)}
        for then in self.card.plugins:
            found, which = now.get((then.kind, then.name), then), f"the {then.kind} '{then.name}'"
            if found.digest != then.digest:
                warn(f"the code of {which} has changed since the fit; grades may be off")
            elif then.fingerprint not in (None, found.fingerprint):
                warn(f"a helper, value or library of {which} has changed since the fit; grades may be off")

    def _check_weights(self, encoders: Sequence[LoadedEncoder]) -> None:
        if len(encoders) != len(self.card.encoders):
            raise Damaged(self.folder / CARD, "its encoders are not those of its settings")
        for encoder, recorded in zip(encoders, self.card.encoders, strict=True):
            if encoder.digest != recorded.digest:
                raise ZooError(
                    f"the weights of {encoder.name} ({encoder.weights}) are not those that "
                    f"{self.folder.parent} was fitted with ({recorded.weights}); give that file as weights="
                )

    def _warn_of_differences(self, walks: Sequence[Walk]) -> None:
        if new := sorted({walk.kind for walk in walks} - set(self.card.kinds)):
            warn(
                f"the model was fitted on {' and '.join(self.card.kinds)} walks, but these include "
                f"{' and '.join(new)}; their joints lie differently, so grades may be off"
            )
        body = self.card.body
        if self.data.body.digest != body.digest and any(walk.pose is not None for walk in walks):
            warn(f"the model was fitted with another body ({body.name}), so grades may be off")
        known = set(self.card.walks)
        if seen := sum(walk.digest[:DIGEST_LENGTH] in known for walk in walks):
            warn(f"the model was trained on {seen} of these {len(walks)} walks, so their grades flatter it")


def _plugins_of(config: Config) -> list[Plugin]:
    distinct = {(used.registry.kind, used.name): used for used in used_by(config) if used.is_plugin}
    return [
        Plugin.model_validate(
            {"kind": kind, "name": name, "digest": code_digest(used.factory), "fingerprint": used.fingerprint}
        )
        for (kind, name), used in distinct.items()
    ]
