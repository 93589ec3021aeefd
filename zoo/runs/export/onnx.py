"""One ONNX graph, from a walk's clips to its calibrated probabilities."""

import contextlib
import io
import json
import logging
import warnings
from collections.abc import Iterator
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from zoo.encoding.inference import unfused_attention
from zoo.errors import ZooError, warn
from zoo.runs.export.graphs import AGREEMENT, Graph, clips_for, encoded, refusal, require_fixed, trial_walks
from zoo.runs.result import Result
from zoo.runs.saved_model import SavedModel


def export_onnx(saved: SavedModel, result: Result, target: Path) -> None:
    """Its inputs are `clips` (K, T, ...) and `mask` (K, T), numbered from 0 if there are several encoders."""
    if not all(map(find_spec, ("onnxscript", "onnxruntime"))):
        raise ZooError("format=onnx needs the onnx extra; in gait-zoo's folder, run: pip install '.[onnx]'")
    import onnxruntime

    require_fixed(saved)
    model, calibration, stages = (
        saved.grader.model,
        saved.card.calibrations.get("walk"),
        list(saved.grader.stages),
    )
    if stages:
        warn(
            f"the graph grades one walk, so it leaves out {'+'.join(stages)}, "
            f"and its grades may differ from the run's"
        )
    temperature = calibration.temperature if calibration and not stages else 1.0

    def graded(*inputs: Tensor) -> Tensor:
        features = model.walk_features([*map(encoded, model.sources, inputs[::2], inputs[1::2])])
        return (model.probabilities(features).clamp_min(1e-30).log() / temperature).softmax(1)[0]

    walks, graph = trial_walks()[:3], Graph(graded, model.modules).cpu()
    trials = [tuple(each for source in model.sources for each in clips_for(source, walk)) for walk in walks]
    suffixes = [f"_{place}" for place in range(len(model.sources))] if len(model.sources) > 1 else [""]
    names = [name + suffix for suffix in suffixes for name in ("clips", "mask")]
    example = tuple(torch.cat([each, each]) for each in trials[0])  # a count of 1 would be taken as fixed
    try:
        with _hushed(), unfused_attention():
            program = torch.onnx.export(
                graph,
                example,
                input_names=names,
                output_names=["probabilities"],
                dynamo=True,
                verbose=False,
                dynamic_shapes=(tuple({0: torch.export.Dim.DYNAMIC} for _ in example),),
            )
        assert program is not None
        inputs = [asdict(source.feed.input) for source in model.sources]
        stated = {
            "classes": saved.card.classes,
            "inputs": inputs,
            "marks": result.marks,
            "stages_left_out": stages,
        }
        program.model.metadata_props.update({key: json.dumps(value) for key, value in stated.items()})
        for node in program.model.graph.all_nodes():
            node.metadata_props.clear()  # it has the paths of the source files
        program.save(target, external_data=False)
        onnxruntime.disable_telemetry_events()
        session = onnxruntime.InferenceSession(target, providers=["CPUExecutionProvider"])
        feeds = [{name: each.numpy() for name, each in zip(names, trial, strict=True)} for trial in trials]
        found = [session.run(None, feed)[0] for feed in feeds]
    except OSError:
        raise
    except Exception as error:  # the exporter and the runtime have many kinds
        raise refusal("ONNX", error) from error
    expected = model.posteriors(model.features(walks)).clip(1e-30) ** (1 / temperature)
    if not (gap := np.abs(found - expected / expected.sum(1, keepdims=True)).max()) < AGREEMENT:
        raise ZooError(f"this run cannot be exported as ONNX: the graph's probabilities are off by {gap:.2g}")


@contextlib.contextmanager
def _hushed() -> Iterator[None]:
    disabled = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(disabled)
