"""The hit network as ONNX, checked against `calolab predict`."""

import logging
import warnings
from functools import partial

import numpy as np
import onnx
import onnxruntime
import torch

from calolab.apply.onnx_graph import Graph, GraphReader
from calolab.apply.user_events import UserPredictor
from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.reader import IN_MEMORY, EventReader
from calolab.training.network import Network

CHECKED_HITS = (0, 1, 7, 30, 200, 3000)
TRACED_HITS = 150
OPSET = 18
TOLERANCE = {"rtol": 1e-3, "atol": 1e-4}


def _made_up_event(graph: Graph, hits: int) -> dict[str, Array]:
    """Each branch as a file would hold it."""
    branches = graph.reader.made_up_hits(hits, np.random.default_rng(hits))
    theirs = graph.reader.original.layout.branches
    return {theirs.get(name, name): values.astype(np.float32) for name, values in branches.items()}


def _traced(study: str, graph: Graph, outputs: list[str]) -> bytes:
    example = {k: torch.from_numpy(v) for k, v in _made_up_event(graph, TRACED_HITS).items()}
    theirs = graph.reader.original.layout.branches
    lengths = {
        theirs.get(k, k): {0: torch.export.Dim(v)} for k, v in graph.reader.lengths().items()
    }
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            graph.eval(),
            (list(example.values()),),
            input_names=list(example),
            output_names=outputs,
            dynamic_shapes=([lengths.get(name, {}) for name in example],),
            opset_version=OPSET,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    for node in model.graph.node:
        node.ClearField("metadata_props")  # stack traces, with the paths of this machine
    layout = graph.reader.original.layout.model_dump_json()
    onnx.helper.set_model_props(model, {"calolab.study": study, "calolab.layout": layout})
    return model.SerializeToString()


def _check(traced: bytes, graph: Graph, predictor: UserPredictor) -> None:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(traced, options, ["CPUExecutionProvider"])
    for hits in CHECKED_HITS:
        event = _made_up_event(graph, hits)
        expected, _ = predictor.all_rows(
            IN_MEMORY,
            partial(predictor.reader.read_arrays, {name: v[None] for name, v in event.items()}),
        )
        for name, value in zip(predictor.types, session.run(None, event), strict=True):
            if not np.allclose(value, expected[name], equal_nan=True, **TOLERANCE):
                raise CalolabError(
                    f"on an event of {hits} hits, ONNX gives {name} = {value[0]:g} where torch "
                    f"gives {expected[name][0]:g}; nothing was written"
                )


def checked_onnx(
    study: str, network: Network, reader: EventReader, graph_reader: type[GraphReader]
) -> bytes:
    """Its inputs have the names and the units of the reader's layout."""
    reader = graph_reader.of_hits_alone(reader)
    graph, predictor = Graph(graph_reader(reader), network), UserPredictor(network, reader)
    traced = _traced(study, graph, list(predictor.types))
    _check(traced, graph, predictor)
    return traced
