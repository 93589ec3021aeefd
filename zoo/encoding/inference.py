"""Running an encoder over many walks' clips, as fast as the device allows."""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import torch

from zoo.encoder import Encoder
from zoo.encoding.data import Clips
from zoo.encoding.precision import true_float32
from zoo.errors import ZooError, require

GPU_BATCH = 64

Clip = tuple[int, np.ndarray, np.ndarray]
"""The position of its walk, its frames and its mask."""


def choose_device(accelerator: str) -> torch.device:
    require("trainer.accelerator", accelerator, ("auto", "cpu", "gpu", "cuda", "mps"))
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    wanted = {"auto": ("cuda", "cpu"), "gpu": ("cuda", "mps")}.get(accelerator, (accelerator,))
    for name in wanted:
        if available[name]:
            return torch.device(name)
    raise ZooError(f"trainer.accelerator={accelerator}, but torch finds no such device")


def encode(encoder: Encoder, walks: Iterable[Clips], device: torch.device) -> Iterator[np.ndarray]:
    """Each walk's features (D,), in order: the mean over its clips."""
    encoder.to(device)

    def run(batch: list[Clip]) -> list[tuple[int, np.ndarray]]:
        owners, x, mask = zip(*batch, strict=True)
        with torch.inference_mode(), true_float32(device):
            features = encoder(*(torch.from_numpy(np.stack(part)).to(device) for part in (x, mask)))
        if features.ndim != 2 or len(features) != len(batch):
            raise ZooError(
                f"{type(encoder).__name__} must give (clips, features), not {tuple(features.shape)}"
            )
        return list(zip(owners, features.float().cpu().numpy(), strict=True))

    # On a CPU, a clip per core stays in that core's cache and beats all cores on one batch.
    on_cpu = device.type == "cpu"
    with _workers(torch.get_num_threads() if on_cpu else 1) as run_ahead:
        results = itertools.chain.from_iterable(run_ahead(run, _batches(walks, 1 if on_cpu else GPU_BATCH)))
        for _, clips in itertools.groupby(results, key=lambda result: result[0]):
            yield np.mean([features for _, features in clips], axis=0)


def _batches(walks: Iterable[Clips], size: int) -> Iterator[list[Clip]]:
    """Clips of equal shape only, so that padding never depends on a batch-mate."""
    clips = ((owner, x, mask) for owner, walk in enumerate(walks) for x, mask in zip(*walk, strict=True))
    for _, alike in itertools.groupby(clips, key=lambda clip: clip[1].shape):
        while batch := list(itertools.islice(alike, size)):
            yield batch


@contextmanager
def _workers(count: int) -> Iterator[Callable[[Callable, Iterable], Iterator]]:
    """An ordered `map` on single-threaded workers that reads only a little ahead."""

    def run_ahead(function: Callable, items: Iterable) -> Iterator:
        running: deque[Future] = deque()
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > 2 * count:
                yield running.popleft().result()
        yield from (future.result() for future in running)

    threads = torch.get_num_threads()
    pool = ThreadPoolExecutor(count, initializer=torch.set_num_threads, initargs=(1,))
    try:
        yield run_ahead
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)
