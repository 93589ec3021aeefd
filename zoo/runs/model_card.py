"""The content of `model.json`: all that a saved model depends on, by name and digest."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import Field

from zoo.config.compose import KEYWORDS
from zoo.config.grammar import with_texts
from zoo.config.schema import WEIGHT_KEYWORDS, Config, Member
from zoo.config.sections import Trainer
from zoo.encoding.seen import Acquaintances, Seen
from zoo.errors import ZooError
from zoo.evaluation.calibration import Calibration
from zoo.files.records import Record
from zoo.runs.familiarity import Familiarity
from zoo.runs.formats import Versioned

BROUGHT = "./brought/"


class Named(Record):
    name: str
    digest: str


class Weights(Named):
    weights: str


class Plugin(Named):
    """`digest` is of its source files. `fingerprint` also covers its helpers, state and libraries."""

    kind: Literal["encoder", "head", "stage"]
    fingerprint: str | None = None


class ModelCard(Versioned):
    config: Config
    classes: tuple[str, ...]
    encoders: list[Weights]
    body: Named
    plugins: list[Plugin]
    kinds: list[str]
    walks: list[str]
    estimators: tuple[str, ...] = ()
    seen: Seen = Seen.model_construct()
    calibrations: dict[str, Calibration] = Field(default_factory=dict)
    """By what a row stands for: "walk", "visit" or "subject"."""
    familiar: Familiarity | None = None
    source: str | None = None
    """In an export, whose settings name no data: the `data=` that it was fitted on."""

    @property
    def training_walks(self) -> Acquaintances:
        """The labelled walks of this fit, and of those that its weights came from."""
        return self.seen.labelled | Acquaintances(walks=tuple(self.walks))

    @property
    def has_false_rates(self) -> bool:
        """Format 1 took a strided walk to be at the encoder's own rate."""
        return self.config.data.resample == "stride" and self.format_version == 1

    def config_here(self, moved: Mapping[str, str], folder: Path) -> Config:
        """`moved` gives new paths for "body", and for "weights" or one "weights.ENCODER".

        An exported model brings files along in its `folder`.
        """
        saved = Config.model_validate(
            with_texts(
                self.config.plain(), lambda text: str(folder / text) if text.startswith(BROUGHT) else text
            )
        )

        def relocated(member: Member) -> Member:
            # In an ensemble, plain weights= moves only what was a file.
            takes_plain = not saved.members or member.weights not in WEIGHT_KEYWORDS
            weights = moved.get("weights", member.weights) if takes_plain else member.weights
            own = moved.get(f"weights.{member.encoder.name}", weights)
            return member.replace(weights=_found("weights", own))

        return saved.with_members([relocated(member) for member in saved.each_member]).replace(
            body=_found("body", moved.get("body", saved.body)),
            data=saved.data.replace(resample="stride_as_0.1") if self.has_false_rates else saved.data,
            trainer=Trainer(accelerator="auto"),
            plugins=(),
        )


def _found(key: str, value: str) -> str:
    if value not in KEYWORDS[key] and not Path(value).expanduser().exists():
        raise ZooError(f"the model needs the file {value}; say where it is with {key}=PATH")
    return value
