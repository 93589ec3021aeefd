"""zoo fetch NAME ...

Download files into the cache (ZOO_CACHE), ahead of a job that has no network.

  carepd      the labelled CARE-PD cohorts and their folds
  body        the joint regressor that the exact body needs beside your SMPL file
  ENCODER     an encoder's released weights, with their input statistics
"""

from zoo.config.presets import read_yaml
from zoo.errors import ZooError, require
from zoo.files.console import say
from zoo.registry import ENCODERS


def run(names: list[str]) -> None:
    if not names:
        raise ZooError("zoo fetch needs a name, as in: zoo fetch carepd motionagformer_s")
    for name in names:
        require("name", ENCODERS.listed_as(name), ["carepd", "body", *ENCODERS.names()])
    for name in names:
        _fetch(name)
        say(f"{name} is ready.")


def _fetch(name: str) -> None:
    from hydra.utils import get_method

    from zoo.encoding.loading import load_encoder
    from zoo.files.download import fetch
    from zoo.motion.exact_body import H36M_REGRESSOR

    if name == "carepd":
        get_method(read_yaml("datamodule")["fetch_carepd"])()
    elif name == "body":
        fetch(H36M_REGRESSOR)
    else:
        card = load_encoder(name, {}, "released", "joint_mean").module.card
        for file in card.statistics or () if card else ():
            fetch(file)
