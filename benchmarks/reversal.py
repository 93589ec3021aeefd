"""Gradient reversal on simulated walks with a known mark of their clinic: in one, the head is 8 cm higher."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import zoo
from tests.tiny import write_manifest
from zoo.files.console import quietly

HEAD_JOINTS, RAISED = [9, 10], 0.08
ENCODER = {"name": "bigru", "representation": "side_motion", "frames": 30, "hidden": 16}
TRAINING = {"reconstruction": 0, "epochs": 60, "lr": 0.01, "head_lr": 0.01}


def marked_walks(folder: Path) -> Path:
    manifest = write_manifest(folder, walks=200)
    for name in pd.read_csv(manifest).query("cohort == 'north'").path:
        joints = np.load(folder / name)
        joints[:, HEAD_JOINTS, 1] += RAISED
        np.save(folder / name, joints)
    return manifest


def main(work: Path) -> None:
    settings = "data=manifest", f"data.path={marked_walks(work / 'walks')}", "protocol=kfold", "protocol.k=2"
    for seed in (0, 1):
        for reversal in (0, 1):
            adapt, out = TRAINING | {"reversal": reversal}, work / f"{seed}-{reversal}"
            result = zoo.fit(*settings, encoder=ENCODER, adapt=adapt, seed=seed, out=out).result
            before, after = result["predictability_before"], result["cohort_predictability"]
            start = f"{before['accuracy']:.0%} before, " if before else ""
            print(
                f"seed {seed}, adapt.reversal={reversal}: the probe has {start}{after['accuracy']:.0%} after"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary, quietly(), warnings.catch_warnings(action="ignore"):
        main(Path(temporary))
