"""The encoder and the head that a configuration names."""

from zoo.config.compose import Config, arguments, members
from zoo.encoder import Input
from zoo.encoding.data import Data
from zoo.encoding.loading import LoadedEncoder, bare_encoder, load_encoder
from zoo.encoding.statistics import fits_statistics
from zoo.errors import ZooError, warn
from zoo.head import Head
from zoo.registry import ENCODERS, HEADS


def suit_to_data(config: Config, data: Data) -> None:
    """On 2D walks, give an encoder the input that its catalogue entry offers for them, unless one is set."""
    if all(walk.is_3d for walk in data.recordings.walks):
        return
    for member in members(config):
        encoder = member["encoder"]
        if (offer := ENCODERS.about(encoder["name"]).get("on_2d")) and "representation" not in encoder:
            encoder["representation"] = offer
            warn(f"some walks are 2D, so {encoder['name']} reads encoder.representation={offer}")


def declared_input(config: Config, data: Data) -> Input:
    """What the encoder, or an ensemble's first, wants. Walks that cannot give it are refused."""
    suit_to_data(config, data)
    encoder = members(config)[0]["encoder"]
    wanted = bare_encoder(encoder["name"], arguments(encoder)).input
    data.check(data.recordings.walks, wanted, encoder["name"])
    return wanted


def create_head(config: Config) -> Head:
    head = HEADS.create(config["head"]["name"], arguments(config["head"]))
    if not isinstance(head, Head):
        raise ZooError(f"head {config['head']['name']} must be a zoo.Head, but is a {type(head).__name__}")
    return head


def create_encoder(config: Config, data: Data) -> LoadedEncoder:
    name = config["encoder"]["name"]

    def check(wanted: Input) -> None:
        data.check(data.recordings.walks, wanted, name)

    return load_encoder(name, arguments(config["encoder"]), _weights(config), config["pool"], check)


def encodes_each_fold(config: Config, data: Data) -> bool:
    """Whether folds standardise the input differently. No weights are loaded; unfit walks are refused."""
    name = config["encoder"]["name"]
    encoder = bare_encoder(name, arguments(config["encoder"]))
    data.check(data.recordings.walks, encoder.input, name)
    return fits_statistics(LoadedEncoder(name, {}, _weights(config), encoder))


def _weights(config: Config) -> str:
    """The demo needs no network, so there the pose encoders are random."""
    spares_download = config["data"]["name"] == "demo" and config["weights"] == "auto"
    is_random = spares_download and ENCODERS.about(config["encoder"]["name"]).get("random_on_demo")
    return "random" if is_random else config["weights"]
