"""The hit network as ONNX, checked against `calolab predict`."""

import logging
import warnings
from importlib import import_module

import numpy as np
import onnx
import onnxruntime
import torch

from calolab.apply.answers import Answerer, made_up_event
from calolab.apply.graph import Graph
from calolab.apply.networks import predictor_of
from calolab.apply.task import StudyTask
from calolab.errors import CalolabError
from calolab.training.network import Network

CHECKED_HITS = (0, 1, 7, 30, 200, 3000)
TRACED_HITS = 150
OPSET = 18
TOLERANCE = {"rtol": 1e-3, "atol": 1e-4}


def _traced(task: StudyTask, network: Network, outputs: list[str]) -> bytes:
    reader = import_module(f"calolab.{task.study}.export").Reader(task.settings)
    example = {k: torch.from_numpy(v[0]) for k, v in made_up_event(task, TRACED_HITS).items()}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            Graph(reader, network).eval(),
            (list(example.values()),),
            input_names=list(example),
            output_names=outputs,
            dynamic_shapes=([{0: torch.export.Dim("hits")}] * len(example),),
            opset_version=OPSET,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    for node in model.graph.node:
        node.ClearField("metadata_props")  # stack traces, with the paths of this machine
    described = {"calolab.study": task.study, "calolab.layout": task.layout.model_dump_json()}
    onnx.helper.set_model_props(model, described)
    return model.SerializeToString()


def _check(graph: bytes, answerer: Answerer) -> None:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    for hits in CHECKED_HITS:
        event = made_up_event(answerer.task, hits)
        found = session.run(None, {name: values[0] for name, values in event.items()})
        expected, _ = answerer.answer_arrays(event)
        for name, value in zip(answerer.types, found, strict=True):
            if not np.allclose(value, expected[name], equal_nan=True, **TOLERANCE):
                raise CalolabError(
                    f"on an event of {hits} hits, ONNX gives {name} = {value[0]:g} where torch "
                    f"gives {expected[name][0]:g}; nothing was written"
                )


def checked_onnx(task: StudyTask, network: Network) -> bytes:
    """Its inputs have the names and the units of the task's layout."""
    mapped = {k: v for k, v in task.layout.branches.items() if k in task.branches.per_hit}
    task = task.with_layout(task.layout.model_copy(update={"branches": mapped}))
    answerer = Answerer(task, predictor_of(network, "cpu"))
    graph = _traced(task, network, list(answerer.types))
    _check(graph, answerer)
    return graph
