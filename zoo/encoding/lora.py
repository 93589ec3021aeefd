"""Low-rank adapters on a frozen encoder."""

import re

from torch import nn

from zoo.errors import ZooError

ADAPTER = "lora_"
"""What peft puts in the name of every adapter's tensor."""


def add_adapters(encoder: nn.Module, name: str, layers: str, rank: int, alpha: int) -> None:
    """Freeze `encoder`, and adapt those layers whose whole name matches the pattern `layers`."""
    from peft import LoraConfig, inject_adapter_in_model

    try:
        pattern = re.compile(layers)
    except re.error as error:
        raise ZooError(f"adapt.lora_layers={layers} is no regular expression: {error}") from error
    # Subclasses are left alone: attention reads its output layer's weight without calling the layer.
    suitable = [
        key
        for key, layer in encoder.named_modules()
        if type(layer) in (nn.Linear, nn.Conv1d, nn.Conv2d) and getattr(layer, "groups", 1) == 1
    ]
    if not suitable:
        raise ZooError(
            f"LoRA adapts linear and convolutional layers, and {name} has none; try adapt=finetune"
        )
    chosen = [key for key in suitable if pattern.fullmatch(key)]
    if not chosen:
        raise ZooError(f"adapt.lora_layers={layers} matches no layer of {name}, such as {suitable[0]}")
    targets = "|".join(map(re.escape, chosen))
    inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=alpha, target_modules=targets), encoder)
