"""A predictor as an ONNX graph, for a computer without torch."""

import json
import logging
import os
import warnings
from pathlib import Path

import numpy as np
import torch

from ..files import atomic_write
from .predictor import Predictor


def export_onnx(predictor: Predictor, path: Path) -> float:
    """Writes the graph once onnxruntime has agreed with torch on it, and returns their largest difference."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        import onnxruntime
        import onnxscript  # noqa: F401
    except ImportError as error:
        raise ValueError(f"this needs {error.name}: pip install 'spilab[onnx]'") from error

    readings = _example(predictor)
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        expected = predictor(readings).numpy()  # it also fills the patterns' caches with real tensors
        logging.getLogger("torch.onnx").setLevel(logging.ERROR)
        try:
            program = torch.onnx.export(
                predictor.eval(),
                (readings[:2],),
                input_names=["readings"],
                output_names=["probabilities" if expected.ndim == 2 else "image"],
                dynamic_shapes=({0: torch.export.Dim("captures")},),
                dynamo=True,
                verbose=False,
            )
        except torch.onnx.OnnxExporterError as error:
            raise ValueError(f"this model cannot be written as ONNX: {str(error.__cause__)[:200]}") from error
    assert program is not None
    if isinstance(program.model.graph.inputs[0].shape[0], int):  # type: ignore[index]
        raise ValueError("the network fixes the number of captures in ONNX: in its code, use x.shape[0] for len(x)")
    program.model.metadata_props["classes"] = json.dumps(getattr(predictor.task, "classes", None))
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with this computer's paths
    graph = program.model_proto.SerializeToString()
    (found,) = onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"]).run(
        None, {"readings": readings.numpy()}
    )
    if not (difference := float(np.abs(found - expected).max())) < 0.01:
        raise ValueError(f"onnxruntime differs from torch by {difference:.2g}, so nothing was written")
    with atomic_write(path) as file:
        file.write(graph)
    return difference


@torch.no_grad()
def _example(predictor: Predictor) -> torch.Tensor:
    """The readings of three smooth random scenes."""
    sequence, generator = predictor.sequence, torch.Generator().manual_seed(0)
    coarse = torch.rand(3, predictor.task.channels, 6, 6, generator=generator)
    scenes = torch.nn.functional.interpolate(coarse, sequence.patterns.size, mode="bilinear")
    return sequence.expose(scenes) + (predictor.dark or 0)
