"""The body of the published systems: the neutral SMPL mesh, with H36M joints regressed from its vertices."""

import hashlib
from pathlib import Path

import numpy as np
import torch
from smplx.lbs import lbs

from zoo.errors import ZooError
from zoo.files.download import fetch
from zoo.files.remote import Remote
from zoo.files.storage import file_digest
from zoo.motion.body import SMPL_PARENTS, Body
from zoo.motion.smpl_model import read_smpl_model

H36M_REGRESSOR = Remote(
    filename="J_regressor_h36m_correct.npy",
    source="https://raw.githubusercontent.com/TaatiTeam/CARE-PD/HEAD/"
    "data/preprocessing/common/J_regressor_h36m_correct.npy",
    digest="md5:57176924f79106f64dcafd64d4a1df6d",
)


class ExactBody(Body):
    """Skins only the vertices that the H36M regressor reads (101 of 6,890), at the mean shape."""

    def __init__(self, path: Path) -> None:
        model = read_smpl_model(path)
        beside = path.with_name(H36M_REGRESSOR.filename)
        regressor_path = beside if beside.is_file() else fetch(H36M_REGRESSOR)
        regressor = _read_regressor(regressor_path, n_vertices=len(model.v_template))
        rest_joints = model.J_regressor @ model.v_template

        self.name = str(path)
        self.digest = hashlib.sha256((file_digest(path) + file_digest(regressor_path)).encode()).hexdigest()
        self.pelvis = rest_joints[0]

        # lbs finds its joints among the vertices that it is given, so the rest joints go first, as 24 more.
        used = np.flatnonzero(regressor.any(axis=0))
        vertices = np.concatenate([rest_joints, model.v_template[used]])
        posedirs = np.concatenate([np.zeros((24, 3, 207)), model.posedirs[used]])
        self._regressor = regressor[:, used]
        self._mesh = {
            "v_template": _tensor(vertices),
            "shapedirs": _tensor(np.zeros((len(vertices), 3, 1))),
            "posedirs": _tensor(posedirs.reshape(-1, 207).T),
            "J_regressor": _tensor(np.eye(24, len(vertices))),
            "lbs_weights": _tensor(np.concatenate([np.eye(24), model.weights[used]])),
            "parents": torch.tensor(SMPL_PARENTS),
        }

    def _joints(self, pose: np.ndarray, trans: np.ndarray, skeleton: str) -> np.ndarray:
        vertices, joints = lbs(_tensor(np.zeros((len(pose), 1))), _tensor(pose), **self._mesh)
        if skeleton == "smpl24":
            return joints.numpy() + trans[:, None]
        # Moved before regressing, as the full mesh is: the regressor's rows need not sum to exactly 1.
        return self._regressor @ (vertices.numpy()[:, 24:] + trans[:, None])


def _tensor(array: np.ndarray) -> torch.Tensor:
    """In float64, which neither autocast nor a lowered matmul precision touches."""
    return torch.from_numpy(np.array(array, dtype=np.float64, order="C"))


def _read_regressor(path: Path, n_vertices: int) -> np.ndarray:
    """The weights (17, V) of the vertices in each H36M joint."""
    try:
        with path.open("rb") as file:
            regressor = np.lib.format.read_array(file).astype(np.float64)
    except (OSError, ValueError) as error:
        raise ZooError(f"{path} cannot be read as the H36M joint regressor: {error}") from error
    if regressor.shape != (17, n_vertices):
        raise ZooError(
            f"{path} has the shape {regressor.shape}, but an H36M joint regressor for this SMPL model "
            f"has {(17, n_vertices)}"
        )
    return regressor
