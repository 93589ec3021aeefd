"""Which motion encoder best grades Parkinsonian gait at a clinic it has never seen?

The names below are the public interface. Each is imported on first use, so `import zoo` is instant.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from zoo.api import create_datamodule, create_encoder, embed, fit, list_encoders, load
    from zoo.encoder import Encoder, Input
    from zoo.evaluation.scoring import score
    from zoo.head import Head
    from zoo.registry import register_encoder, register_head, register_stage
    from zoo.stage import Stage

__all__ = [
    "Encoder",
    "Head",
    "Input",
    "Stage",
    "create_datamodule",
    "create_encoder",
    "embed",
    "fit",
    "list_encoders",
    "load",
    "register_encoder",
    "register_head",
    "register_stage",
    "score",
]

_HOMES = {
    "Encoder": "zoo.encoder",
    "Head": "zoo.head",
    "Input": "zoo.encoder",
    "Stage": "zoo.stage",
    "register_encoder": "zoo.registry",
    "register_head": "zoo.registry",
    "register_stage": "zoo.registry",
    "score": "zoo.evaluation.scoring",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'zoo' has no attribute '{name}'")
    return getattr(importlib.import_module(_HOMES.get(name, "zoo.api")), name)


def __dir__() -> list[str]:
    return __all__
