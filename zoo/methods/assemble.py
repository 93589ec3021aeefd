"""From a configuration to its method."""

from pathlib import Path

from zoo.config.compose import Config, members
from zoo.encoding.data import Data
from zoo.encoding.features import FrozenFeatures
from zoo.encoding.inference import choose_device
from zoo.encoding.parts import create_encoder, create_head
from zoo.errors import ZooError
from zoo.methods.ensemble import Ensemble
from zoo.methods.method import Method
from zoo.methods.probe import Probe


def create_method(config: Config, data: Data, workspace: Path | None = None) -> Method:
    """`workspace` is where training may keep what it needs to resume."""
    if config["trainer"].keys() - {"accelerator"}:
        from zoo.training.trainer import check_options  # imports Lightning, which a probe can do without

        check_options(config["trainer"])
    methods = [
        _create_member(member, data, workspace and workspace / str(position))
        for position, member in enumerate(members(config))
    ]
    seeds = config["ensemble"]["seeds"]
    return methods[0] if len(methods) * seeds == 1 else Ensemble(methods, seeds)


def _create_member(config: Config, data: Data, workspace: Path | None) -> Method:
    head = create_head(config)  # a wrong argument is refused now, not after the encoding
    if head.needs_order and not data.classes.ordered:
        raise ZooError(f"head={config['head']['name']} needs numbered classes; names have no order")
    if config["adapt"]["name"] != "frozen":
        from zoo.methods.end_to_end import EndToEnd  # imports Lightning

        return EndToEnd(config, data, workspace)
    if config["pseudo_labels"]["name"] != "none":
        raise ZooError("pseudo_labels needs an encoder that is trained; choose an adapt= other than frozen")
    return create_probe(config, data)


def create_probe(config: Config, data: Data) -> Probe:
    return Probe(create_frozen(config, data), lambda: create_head(config), data)


def create_frozen(config: Config, data: Data) -> FrozenFeatures:
    device = choose_device(config["trainer"]["accelerator"])
    return FrozenFeatures(create_encoder(config, data), data, device, config["precision"])
