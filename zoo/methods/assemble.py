"""From a configuration to its method. Here each part is handed its own section."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from torch import Tensor

from zoo.config.schema import WEIGHT_KEYWORDS, Config, Member
from zoo.config.sections import Training
from zoo.encoding.data import DataModule
from zoo.encoding.features import Features
from zoo.encoding.inference import choose_device
from zoo.encoding.parts import create_encoder, create_head
from zoo.errors import ZooError
from zoo.language.captions import Captions
from zoo.language.pseudo_labels import PseudoLabeller
from zoo.methods.ensemble import Ensemble, EnsembleModel
from zoo.methods.method import Method, Model, Restorer
from zoo.methods.probe import Probe
from zoo.methods.trained import Adaptation
from zoo.methods.work import training_identity


def create_method(config: Config, data: DataModule, workspace: Path) -> Method:
    """`workspace` is where training may keep what it needs to resume."""
    if config.trainer.arguments:
        from zoo.training.trainer import check_options  # imports Lightning, which a probe can do without

        check_options(config.trainer)
    for member in config.each_member:
        _check(member, config, data)
    methods = [_create_member(member, config, data, workspace) for member in config.each_member]
    seeds = config.ensemble.seeds
    return methods[0] if len(methods) * seeds == 1 else Ensemble(methods, seeds)


def create_restorer(member: Member, config: Config, data: DataModule) -> Probe | Adaptation:
    if not isinstance(member.adapt, Training):
        return create_probe(member, config, data)
    device = choose_device(config.trainer.accelerator)
    return Adaptation(create_encoder(member, data), member.adapt, member.head, data, device)


def create_probe(member: Member, config: Config, data: DataModule) -> Probe:
    device = choose_device(config.trainer.accelerator)
    encoder = create_encoder(member, data)
    return Probe(encoder, Features.frozen(encoder, data, device, config.precision), member.head)


def restore_model(restorers: Sequence[Restorer], seeds: int, state: Mapping[str, Tensor]) -> Model:
    members = [restorer for restorer in restorers for _ in range(seeds)]
    return members[0].restore(state) if len(members) == 1 else EnsembleModel.restored(members, state)


def _create_member(member: Member, config: Config, data: DataModule, workspace: Path) -> Method:
    start = create_restorer(member, config, data)
    if isinstance(start, Probe):
        return start
    from zoo.methods.end_to_end import EndToEnd  # imports Lightning

    captions, labeller = Captions(config.captions, data), PseudoLabeller(config.pseudo_labels, data)
    own = workspace / training_identity(member, config)
    return EndToEnd(start, captions, labeller, config.trainer, config.plugins, own)


def _check(member: Member, config: Config, data: DataModule) -> None:
    """What cannot work is refused before any weights are loaded."""
    head, adapt = create_head(member.head), member.adapt
    if head.needs_order and not data.classes.ordered:
        raise ZooError(f"head={member.head.name} needs numbered classes; names have no order")
    if not isinstance(adapt, Training):
        if config.pseudo_labels.name != "none":
            raise ZooError(
                "pseudo_labels needs an encoder that is trained; choose an adapt= other than frozen"
            )
        return
    if adapt.from_scratch and member.weights not in WEIGHT_KEYWORDS:
        raise ZooError(f"adapt=scratch would ignore weights={member.weights}; use adapt=finetune")
    if adapt.from_scratch and adapt.lora_rank:
        raise ZooError("adapt=scratch has no weights for adapt.lora_rank to keep; use adapt=lora")
    if not head.is_differentiable:
        raise ZooError(
            f"head={member.head.name} is not fitted by gradients, so it cannot train with "
            f"{member.encoder.name} under adapt={adapt.name}; try head=linear_ce"
        )
