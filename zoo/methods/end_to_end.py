"""Training an encoder with its head: a common model, and then perhaps an expert for each cohort."""

import copy
import hashlib
import json
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from zoo.config.compose import Config
from zoo.encoding.data import Data
from zoo.encoding.inference import choose_device
from zoo.encoding.statistics import InputStatistics, input_statistics
from zoo.files.console import progress
from zoo.files.storage import write_json
from zoo.files.tensors import write_tensors
from zoo.language.captions import Captions
from zoo.language.pseudo_labels import PseudoLabeller
from zoo.language.retrieval import retrieval
from zoo.methods.method import Job, Model, prefixed, under
from zoo.methods.models import TrainedModel
from zoo.motion.walk import Walk
from zoo.runs.provenance import plugins_of
from zoo.training.learner import Learner, Schedule
from zoo.training.merging import merged
from zoo.training.recipe import Recipe
from zoo.training.trainer import train

# With the walks, captions and starting weights, these settle what a job learns.
TRAINING_KEYS = ("data", "body", "augment", "encoder", "pool", "head", "adapt", "captions", "trainer")

Advance = Callable[[float], None]


class EndToEnd:
    """Implements `Method`. `workspace` keeps finished jobs, and the last epoch of the one under way."""

    encoded_clips = 0

    def __init__(self, config: Config, data: Data, workspace: Path | None) -> None:
        self.config, self.data, self.workspace, self.options = config, data, workspace, config["adapt"]
        self.recipe = Recipe(config, data)
        self.encoders = [] if self.recipe.from_scratch else [self.recipe.encoder]
        self.precision = "float32"
        self.device = choose_device(config["trainer"]["accelerator"])
        self.captions = Captions(config["captions"], data)

    def fit(self, jobs: Sequence[Job]) -> list[Model]:
        for job in jobs:
            self.recipe.check(job)
        # Language models show their own progress, so they finish first.
        labeller = PseudoLabeller(self.config["pseudo_labels"], self.data)
        folds = dict.fromkeys((job.train, job.unlabelled) for job in jobs)
        material = {fold: self._material(labeller, *fold) for fold in folds}
        epochs = sum(self._epochs(job) for job in jobs)
        with progress(f"Training {self.recipe.encoder.name}, in epochs", epochs) as advance:
            return [self._fit(job, *material[job.train, job.unlabelled], advance) for job in jobs]

    def restore(self, state: Mapping[str, Tensor]) -> TrainedModel:
        learned = under("network", state)
        with torch.random.fork_rng(devices=[]):
            network = self.recipe.network(len(learned["neck.0.running_mean"]), to_train=False)
        network.load_learned(learned)
        return TrainedModel(
            network, self.recipe.encoder, InputStatistics.from_state(state), self.data, self.device
        )

    def _material(
        self, labeller: PseudoLabeller, labelled: Sequence[Walk], unlabelled: Sequence[Walk]
    ) -> tuple[list[Walk], list[str], dict[str, Any]]:
        """The walks that a fold trains on, their captions if it aligns, and notes on its pseudo labels."""
        pseudo, notes = labeller.label(labelled, unlabelled)
        taken = {walk.key for walk in pseudo}
        walks = [*labelled, *pseudo]
        if self.recipe.uses_unlabelled:
            walks += [walk for walk in unlabelled if walk.key not in taken]
        captions = self.captions.of(labelled, walks) if self.options["alignment"] else []
        return walks, captions, {} if notes["source"] == "none" else {"pseudo_labels": notes}

    def _epochs(self, job: Job) -> int:
        return self.options["epochs"] + len(self._experts(job)) * self.options["experts"]["epochs"]

    def _experts(self, job: Job) -> list[str]:
        return [] if self.options["merge"] == "none" else sorted({walk.cohort for walk in job.train})

    def _fit(
        self, job: Job, walks: list[Walk], captions: list[str], notes: dict[str, Any], advance: Advance
    ) -> Model:
        assert self.workspace is not None
        folder = self.workspace / self._digest(job, walks, captions)
        tensors, record = folder / "model.safetensors", folder / "record.json"
        if record.is_file():
            advance(self._epochs(job))
        else:
            with torch.random.fork_rng(devices=[]):
                torch.manual_seed(job.seed)
                state, curves = self._train(job, walks, captions, folder / "epochs", advance)
            write_tensors(tensors, state)
            write_json(record, curves)
            shutil.rmtree(folder / "epochs")
        state = safetensors.torch.load_file(tensors)  # mapped, so that many folds need not fit in memory
        model = self.restore(state)
        model.record = json.loads(record.read_text(encoding="utf-8")) | notes | {"training_walks": len(walks)}
        if captions:
            model.retrieve = partial(
                self._retrieve, job.train, under("objectives.alignment.projection", state)
            )
        return model

    def _train(
        self, job: Job, walks: list[Walk], captions: list[str], folder: Path, advance: Advance
    ) -> tuple[dict[str, Tensor], dict[str, Any]]:
        """The model's state with its objectives', and the loss curves."""
        recipe, options = self.recipe, self.options
        statistics = input_statistics(recipe.encoder, self.data, job.train)
        examples = recipe.examples(walks, statistics)
        network = recipe.network(recipe.width(examples), to_train=True)
        text = self.captions.embedded(captions) if captions else np.empty(0)
        objectives = recipe.objectives(network.neck.width, examples, captions, text)
        rates = {key: options[key] for key in ("epochs", "batch_size", "lr", "head_lr", "weight_decay")}
        schedule = Schedule(**rates, decoder_lr=options["head_lr"], seed=job.seed)
        run = partial(train, options=self.config["trainer"], plugins=self.config["plugins"], advance=advance)
        common = Learner(network, objectives, recipe.weights, examples, schedule)
        run(common, checkpoint=folder / "common.ckpt")
        model = TrainedModel(network, recipe.encoder, statistics, self.data, self.device)
        network.neck.calibrate(model.encoded([walk for walk in walks if walk.label is not None]))
        record: dict[str, Any] = {"curves": common.curves}
        if cohorts := self._experts(job):
            experts = {cohort: self._expert(common, walks, cohort, cohorts) for cohort in cohorts}
            for position, expert in enumerate(experts.values()):
                run(expert, checkpoint=folder / f"expert{position}.ckpt")
            _merge_into(common, list(experts.values()), options["merge"])
            record["experts"] = {cohort: expert.curves for cohort, expert in experts.items()}
        return model.state() | prefixed("objectives", objectives.state_dict()), record

    def _expert(self, common: Learner, walks: Sequence[Walk], cohort: str, cohorts: Sequence[str]) -> Learner:
        """Walks of a cohort with no labels of its own join every expert."""
        own = common.examples.only([walk.cohort == cohort or walk.cohort not in cohorts for walk in walks])
        weights = {name: weight for name, weight in common.weights.items() if name != "reversal"}
        schedule = replace(common.schedule, **self.options["experts"], freezes_neck=True)
        return Learner(
            copy.deepcopy(common.network), copy.deepcopy(common.objectives), weights, own, schedule
        )

    def _retrieve(
        self,
        labelled: Sequence[Walk],
        projection: Mapping[str, Tensor],
        test: Sequence[Walk],
        features: np.ndarray,
    ) -> dict[str, Any]:
        captions = self.captions.of(labelled, test)
        motion = nn.functional.linear(torch.from_numpy(features), **projection).numpy()
        return retrieval(motion, self.captions.embedded(captions), captions)

    def _digest(self, job: Job, walks: Sequence[Walk], captions: Sequence[str]) -> str:
        identity = [
            [self.config[key] for key in TRAINING_KEYS],
            [(walk.digest, walk.cohort, walk.label) for walk in walks],
            [job.seed, len(job.train), captions, self.recipe.encoder.digest, self.data.body.digest],
            plugins_of(self.config),
        ]
        return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:16]


def _merge_into(common: Learner, experts: Sequence[Learner], how: str) -> None:
    for part in ("network", "objectives"):
        module = common.get_submodule(part)
        states = [expert.get_submodule(part).state_dict() for expert in experts]
        module.load_state_dict(merged(how, module.state_dict(), states, dict(module.named_parameters())))
