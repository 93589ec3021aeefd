"""Frozen encoders beside plain eager float32, on the CPU and on a GPU if there is one."""

import os
import tempfile

import numpy as np
import torch
from torch.nn.functional import cosine_similarity

import zoo
from benchmarks.timing import seconds, side_by_side
from zoo.config.compose import resolve
from zoo.encoding.data import create_data
from zoo.encoding.inference import choose_device, encode
from zoo.encoding.precision import choose_precision, in_precision
from zoo.files.console import quietly
from zoo.methods.assemble import create_frozen

CLIPS, BATCH = {"cpu": 16, "cuda": 512}, 8
WINNERS_WALKS = 2_952  # in 15 views each


def features(name: str, device: torch.device) -> None:
    encoder, count = zoo.create_encoder(name, "random").to(device), CLIPS[device.type]
    data = create_data(resolve({"data.walks": 4 * count, "data.max_clips": 1}))
    data.setup()
    walks = [data.clips(walk, encoder.input)[0] for walk in data.recordings.walks[::3][:count]]
    x, mask = (torch.from_numpy(np.concatenate(part)).to(device) for part in zip(*walks, strict=True))
    clips, found = [(each.x[0], each.mask[0]) for each in walks], {}

    @torch.no_grad()
    def plain() -> None:
        found["plain"] = torch.cat([*map(encoder, x.split(BATCH), mask.split(BATCH))]).cpu()

    def measure(precision: str) -> None:
        module = in_precision(precision, encoder)

        def own() -> None:
            found["own"] = torch.from_numpy(np.stack([*encode(module, clips, device, in_parallel=True)]))

        side_by_side(f"{name}, {count} clips, {precision} on {device}", plain, own, rounds=2)
        exact, quick = found["plain"], found["own"]
        raw = cosine_similarity(exact, quick).min()
        centred = cosine_similarity(exact - exact.mean(0), quick - quick.mean(0)).min()
        print(f"  least cosine to plain float32: {raw:.6f}; without the mean, {centred:.6f}")

    for precision in dict.fromkeys(("float32", choose_precision("auto", encoder, device))):
        measure(precision)


def winners_views() -> None:
    """All the work between walks and cached features: the body, views, clips, keys and files."""
    config = resolve({"experiment": "mocha_first", "data.walks": WINNERS_WALKS})
    data = create_data(config)
    data.setup()
    with tempfile.TemporaryDirectory() as folder, quietly():
        os.environ["ZOO_CACHE"] = folder
        frozen = create_frozen(config, config, data).features
        taken = seconds(lambda: frozen.prepare(data.recordings.walks, data.views))
    views = len(data.recordings.walks) * len(data.views)
    print(f"the winner's {views} views, {frozen.tally['clips']} clips on {frozen.device}: {taken:.0f} s")


if __name__ == "__main__":
    has_gpu = choose_device("auto").type == "cuda"
    gpu = torch.cuda.get_device_name() if has_gpu else "no GPU"
    print(f"torch {torch.__version__}, {torch.get_num_threads()} threads, {gpu}")
    for kind in ("cpu", "cuda") if has_gpu else ("cpu",):
        for encoder_name in ("motionagformer_s", "mixste", "motionbert"):
            features(encoder_name, torch.device(kind))
    if has_gpu:
        winners_views()
