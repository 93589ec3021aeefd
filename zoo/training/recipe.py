"""What an `adapt=` asks for: its network, its objectives and its inputs, or why it cannot be had."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from zoo.config.compose import KEYWORDS, Config
from zoo.encoder import CAMERAS
from zoo.encoding.data import Data, Feed
from zoo.encoding.loading import bare_encoder
from zoo.encoding.lora import add_adapters
from zoo.encoding.network import Neck, Network
from zoo.encoding.parts import create_encoder, create_head
from zoo.encoding.statistics import InputStatistics, feed
from zoo.errors import ZooError, require, within
from zoo.methods.method import Job, numbered
from zoo.motion.walk import Walk
from zoo.training import objectives
from zoo.training.examples import MAIN, Examples
from zoo.training.merging import MERGES

EXTRAS = ("reconstruction", "alignment", "reversal", "lifting", "contrast")
SECOND_VIEW = "mirror crop:0.7"
LIFTABLE = ("side_view", "side_motion", *CAMERAS)


class Recipe:
    def __init__(self, config: Config, data: Data) -> None:
        self.config, self.data, self.options = config, data, config["adapt"]
        self.from_scratch = self.options["name"] == "scratch"
        self._check_settings()
        self.encoder = create_encoder(config | {"weights": "random"} if self.from_scratch else config, data)
        self.weights = {"classification": 1.0} | {
            name: self.options[name] for name in EXTRAS if self.options[name]
        }
        self.uses_unlabelled = bool(self.options["lifting"] or self.options["contrast"])
        self._check_encoder()

    def check(self, job: Job) -> None:
        """Refuse a fold that has too few cohorts."""
        seen = job.train + job.unlabelled * self.uses_unlabelled
        needs = {
            "merge=none": job.train if self.options["merge"] != "none" else (),
            "reversal=0": seen if self.options["reversal"] else (),
        }
        for way_out, walks in needs.items():
            if len({walk.cohort for walk in walks}) == 1:
                raise ZooError(
                    f"adapt.{way_out.partition('=')[0]} needs two or more training cohorts, but a fold has "
                    f"only {walks[0].cohort}; choose another protocol=, or set adapt.{way_out}"
                )

    def network(self, width: int, to_train: bool) -> Network:
        """For an encoder that gives `width` features. New layers draw from torch's generator."""
        start, options = self.encoder.module, self.options
        if self.from_scratch:
            encoder = bare_encoder(self.encoder.name, self.encoder.arguments)
            encoder.pool = start.pool
        else:
            unchanged = [] if to_train and not options["lora_rank"] else start.parameters()
            encoder = copy.deepcopy(start, {id(parameter): parameter for parameter in unchanged})
        if options["lora_rank"]:
            add_adapters(
                encoder,
                self.encoder.name,
                options["lora_layers"],
                options["lora_rank"],
                options["lora_alpha"],
            )
        neck, head = Neck(width, options["bottleneck"]), create_head(self.config)
        head.build(neck.width, len(self.data.classes))
        return Network(encoder, neck, head, pretrained=not self.from_scratch)

    def examples(self, walks: Sequence[Walk], statistics: InputStatistics | None) -> Examples:
        wanted = self.encoder.module.input
        main = feed(self.data, wanted, statistics)
        feeds: dict[str, Feed] = {MAIN: main}
        if "contrast" in self.weights:
            feeds["contrast"] = lambda walk, views: main(walk, [f"{view} {SECOND_VIEW}" for view in views])
        if "lifting" in self.weights:
            joints = replace(wanted, representation="root_centred", view="side", standardise=False)
            feeds["lifting"] = feed(self.data, joints, None)
        return Examples(self.data, feeds, walks)

    def objectives(
        self, width: int, examples: Examples, captions: Sequence[str], text: np.ndarray
    ) -> nn.ModuleDict:
        """For embeddings of `width`. Alignment reads each training walk's caption and its `text` (N, W)."""
        x, mask = self._sample(examples)
        temperature = self.options["temperature"]
        makers: dict[str, Callable[[], nn.Module]] = {
            "classification": objectives.Classification,
            "reconstruction": lambda: objectives.Reconstruction(
                width, examples.longest, x.numel() // mask.numel()
            ),
            "alignment": lambda: objectives.Alignment(
                width, torch.from_numpy(text), torch.from_numpy(numbered(captions)), temperature
            ),
            "reversal": lambda: objectives.Reversal(width, int(examples.cohorts.max()) + 1),
            "lifting": lambda: objectives.Lifting(self._token_width(x, mask)),
            "contrast": lambda: objectives.Contrast(width, temperature),
        }
        return nn.ModuleDict({name: makers[name]() for name in self.weights})

    @torch.no_grad()
    def width(self, examples: Examples) -> int:
        """Of the encoder's features."""
        return self.encoder.module(*self._sample(examples)).shape[1]

    @staticmethod
    def _sample(examples: Examples) -> tuple[Tensor, Tensor]:
        batch = examples.collate([examples[0]])[MAIN]
        return batch.x, batch.mask

    @torch.no_grad()
    def _token_width(self, x: Tensor, mask: Tensor) -> int:
        tokens = self.encoder.module.tokens(x, mask)
        if tokens.shape[:3] != x.shape[:3]:
            raise ZooError(
                f"lifting needs a token for each frame and joint, {tuple(x.shape[1:3])}, "
                f"but {self.encoder.name} gives {tuple(tokens.shape[1:3])}"
            )
        return tokens.shape[3]

    def _check_settings(self) -> None:
        options = self.options
        require("adapt.merge", options["merge"], ("none", *MERGES))
        least = {"epochs": 1, "batch_size": 2, "temperature": 1e-6}
        for prefix, section in (("adapt", options), ("adapt.experts", options["experts"])):
            for key, value in section.items():
                if isinstance(value, int | float):
                    within(f"{prefix}.{key}", value, least.get(key, 0))
        if self.from_scratch and self.config["weights"] not in KEYWORDS["weights"]:
            raise ZooError(f"adapt=scratch would ignore weights={self.config['weights']}; use adapt=finetune")
        if self.from_scratch and options["lora_rank"]:
            raise ZooError("adapt=scratch has no weights for adapt.lora_rank to keep; use adapt=lora")
        if not create_head(self.config).is_differentiable:
            raise ZooError(
                f"head={self.config['head']['name']} is not fitted by gradients, so it cannot train with "
                f"{self.config['encoder']['name']} under adapt={options['name']}; try head=linear_ce"
            )

    def _check_encoder(self) -> None:
        name, module = self.encoder.name, self.encoder.module
        if not any(parameter.requires_grad for parameter in module.parameters()):
            raise ZooError(f"{name} has no parameters for adapt={self.options['name']} to train")
        if "lifting" in self.weights:
            if not module.has_tokens or module.input.representation not in LIFTABLE:
                raise ZooError(
                    f"lifting needs an encoder of 2D joints with per-joint tokens, and {name} is not one"
                )
            if flat := [walk for walk in self.data.recordings.walks if not walk.is_3d]:
                raise ZooError(
                    f"lifting learns from 3D walks, but {'/'.join(flat[0].key)} holds 2D keypoints"
                )
