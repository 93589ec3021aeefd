"""The stages that `decide=` names."""

from zoo.config.sections import Decide
from zoo.errors import ZooError, require
from zoo.registry import STAGES
from zoo.stage import SCOPES, Stage


def create_stages(decide: Decide) -> dict[str, Stage]:
    stages = {name: STAGES.create(name, arguments) for name, arguments in decide.stages.items()}
    for name, stage in stages.items():
        if not isinstance(stage, Stage):
            raise ZooError(f"stage {name} must be a zoo.Stage, but is a {type(stage).__name__}")
        require(f"stage {name}'s scope", stage.scope, SCOPES)
    return stages


def widest_scope(decide: Decide) -> str:
    return max((stage.scope for stage in create_stages(decide).values()), key=SCOPES.index, default=SCOPES[0])
