"""From a configuration to its method."""

from zoo.config import Config, arguments
from zoo.data import Data
from zoo.encoder_factory import load_encoder
from zoo.head import Head
from zoo.registry import ENCODERS, HEADS
from zoo.training.frozen import FrozenFeatures
from zoo.training.inference import choose_device
from zoo.training.method import Method
from zoo.training.probe import Probe


def create_method(config: Config, data: Data) -> Method:
    def new_head() -> Head:
        return HEADS.create(config["head"]["name"], arguments(config["head"]))

    new_head()  # a wrong argument is refused now, not after the encoding
    return Probe(create_frozen(config, data), new_head, data)


def create_frozen(config: Config, data: Data) -> FrozenFeatures:
    name, weights = config["encoder"]["name"], config["weights"]
    on_demo = config["data"]["name"] == "demo"
    if weights == "auto" and on_demo and ENCODERS.catalogue.get(name, {}).get("random_on_demo"):
        weights = "random"  # so that the demo needs no network
    encoder = load_encoder(name, arguments(config["encoder"]), weights, config["pool"])
    data.check(data.recordings.walks, encoder.module.input, name)
    return FrozenFeatures(encoder, data, choose_device(config["trainer"]["accelerator"]))
