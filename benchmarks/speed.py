"""Each fast path beside its baseline, in one process."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import smplx
import torch
from smplx.utils import Struct
from torch.nn.functional import cosine_similarity, cross_entropy

import zoo
from tests.made_up import h36m_regressor, smpl_arrays, write_smpl_model
from zoo.config import resolve
from zoo.console import quietly
from zoo.data import create_data
from zoo.datamodules.simulator import Gait, simulate
from zoo.head import TrainingSet
from zoo.motion.body import load_body
from zoo.training.inference import choose_device, encode
from zoo.training.parts import create_head
from zoo.training.precision import choose_precision, in_precision

CLIPS, BATCH = 8, 8
ROWS, WIDTH, FOLDS, SEEDS = 44_280, 512, 4, 5
EPOCHS = 2  # of 80: every epoch costs the same


def side_by_side(
    work: str, baseline: Callable[[], object], own: Callable[[], object], rounds: int = 2
) -> None:
    """The best of a few rounds, taken in turn so that a busy spell slows both."""
    slow, fast = np.min([[seconds(baseline), seconds(own)] for _ in range(rounds)], axis=0)
    print(f"{work}: {slow:.3f} s against {fast:.3f} s, {slow / fast:.1f}×", flush=True)


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def features(name: str) -> None:
    encoder, device = zoo.create_encoder(name, "random"), choose_device("auto")
    count = CLIPS if device.type == "cpu" else 32 * CLIPS
    data = create_data(resolve({"data.walks": 4 * count, "data.max_clips": 1}))
    data.setup()
    walks = [data.clips(walk, encoder.input)[0] for walk in data.recordings.walks[::3][:count]]
    x, mask = (torch.from_numpy(np.concatenate(part)).to(device) for part in zip(*walks, strict=True))
    precision = choose_precision("auto", encoder.to(device), device)
    fast, found = in_precision(precision, encoder), {}

    @torch.no_grad()
    def plain() -> None:
        found["plain"] = torch.cat([*map(encoder, x.split(BATCH), mask.split(BATCH))]).cpu()

    def own() -> None:
        found["own"] = torch.from_numpy(np.stack([*encode(fast, walks, device)]))

    side_by_side(f"{name}, {count} clips, {precision} on {device}", plain, own)
    exact, quick = found["plain"], found["own"]
    raw = cosine_similarity(exact, quick).min()
    centred = cosine_similarity(exact - exact.mean(0), quick - quick.mean(0)).min()
    print(f"  least cosine to plain float32: {raw:.6f}; without the mean, {centred:.6f}")


def body(folder: Path) -> None:
    pose, trans = (each.astype(np.float32) for each in simulate(Gait(), seconds=20, fps=30))
    exact, regressor = load_body(str(write_smpl_model(folder))), torch.tensor(h36m_regressor()).float()
    full = smplx.SMPL("", data_struct=Struct(**smpl_arrays()), batch_size=len(pose))
    angles, place = torch.from_numpy(pose), torch.from_numpy(trans)

    @torch.no_grad()
    def plain() -> object:
        return regressor @ full(global_orient=angles[:, :3], body_pose=angles[:, 3:], transl=place).vertices

    own = lambda: exact.joints(pose.reshape(-1, 24, 3), trans, "h36m17")  # noqa: E731
    side_by_side(f"SMPL to H36M joints, {len(pose)} frames", plain, own, rounds=5)


def heads() -> None:
    torch.manual_seed(0)
    rows, people = torch.randn(ROWS, WIDTH), torch.arange(ROWS) // 400
    labels = (rows[:, :4] + torch.randn(ROWS, 4)).argmax(1)
    folds = [people % FOLDS != fold for fold in range(FOLDS)]
    shared = [TrainingSet(rows[kept], labels[kept], people[kept], 0 * people[kept], 0) for kept in folds]
    sets = [replace(training, seed=seed) for training in shared for seed in range(SEEDS)]
    config = resolve({"head.epochs": EPOCHS})
    stack = [create_head(config) for _ in sets]
    chosen: list[int] = []

    def own() -> None:
        for head in stack:
            head.build(WIDTH, 4)
        type(stack[0]).fit_together(stack, sets, lambda _: None)
        chosen[:] = [int(head.get_buffer("chosen_epochs")) for head in stack]

    def plain() -> None:
        for training, epochs in zip(sets, chosen, strict=True):
            plain_focal(training, int(0.85 * len(training.labels)), EPOCHS)
            plain_focal(training, len(training.labels), epochs)

    own()
    side_by_side(f"{FOLDS} folds × {SEEDS} seeds of the focal head, {EPOCHS} epochs", plain, own, rounds=1)


def plain_focal(training: TrainingSet, rows: int, epochs: int) -> None:
    layer = torch.nn.Linear(WIDTH, 4)
    optimiser = torch.optim.AdamW(layer.parameters(), 1e-3, weight_decay=1e-3)
    for _ in range(epochs):
        for batch in torch.randperm(rows).split(64):
            entropy = cross_entropy(layer(training.features[batch]), training.labels[batch], reduction="none")
            optimiser.zero_grad()
            ((1 - (-entropy).exp()) * entropy).mean().backward()
            optimiser.step()


def reuse(folder: Path) -> None:
    os.environ["ZOO_CACHE"] = str(folder / "cache")
    small = "encoder=motionagformer_xs", "data.walks=24", "data.max_clips=1"
    for change in ("head=linear_focal", "head=logistic", "protocol=kfold", "decide=subject_mean"):
        with quietly():
            run = zoo.fit(*small, change, out=folder / change)
        print(f"{change}: {run.result['encoded_clips']} clips encoded")


def start_up(*arguments: str) -> None:
    command = [sys.executable, "-m", "zoo.cli", *arguments]
    best = min(seconds(lambda: subprocess.run(command, capture_output=True, check=False)) for _ in range(3))
    print(f"zoo {' '.join(arguments)}: {best:.2f} s")


if __name__ == "__main__":
    print(f"torch {torch.__version__}, {torch.get_num_threads()} threads")
    for encoder_name in ("motionagformer_s", "mixste", "motionbert"):
        features(encoder_name)
    heads()
    with tempfile.TemporaryDirectory() as temporary:
        body(Path(temporary))
        reuse(Path(temporary))
    for command_line in ("--help", "list", "fit encoder=motionagformr_s"):
        start_up(*command_line.split())
