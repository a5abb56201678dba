"""Laying out the steps of one study as a graph in rows, for the page to draw."""

from collections.abc import Mapping
from graphlib import TopologicalSorter
from itertools import pairwise
from typing import Any

import networkx

LETTER, PADDING, BOX_HEIGHT, ROW_HEIGHT, GAP = 7, 14, 24, 48, 12
END = "report/build"
Edges = dict[str, list[str]]
"""The steps that feed each step."""


def study_edges(study: str, stages: Mapping[str, Any]) -> tuple[Edges, set[str]]:
    """The edges that no longer path implies, and the steps at which a loop starts again."""
    graph, repeated = networkx.DiGraph(), set()
    graph.add_nodes_from(sorted(step for step in stages if step.startswith(f"{study}/")))
    for step in list(graph):
        for earlier in stages[step]["after"]:
            # As a search's trials and their results do.
            if earlier in graph and networkx.has_path(graph, step, earlier):
                repeated |= {step, earlier}
            else:
                graph.add_edge(earlier, step)
    graph.add_edges_from([(step, END) for step in graph])
    reduced = networkx.transitive_reduction(graph)
    return {step: sorted(reduced.predecessors(step)) for step in graph}, repeated


def layout(study: str, stages: Mapping[str, Any]) -> dict[str, Any]:
    """Boxes and SVG paths in pixels, with x measured from the middle."""
    edges, repeated = study_edges(study, stages)
    rank: dict[str, int] = {}
    for step in TopologicalSorter(edges).static_order():
        rank[step] = 1 + max((rank[earlier] for earlier in edges[step]), default=-1)
    labels = {step: step.replace("/", " ") for step in edges}
    for step in (step for step in edges if step.startswith(f"{study}/")):
        count = stages[step]["jobs"]
        labels[step] = step.partition("/")[2] + f" ×{count:,}" * (count > 1)
    labels |= {step: f"{labels[step]} ↻" for step in repeated}

    # An edge keeps a slot of its own in each row that it crosses, so that it meets no box.
    routes = [
        [a, *(f"{a} {b} {row}" for row in range(rank[a] + 1, rank[b])), b]
        for b, inputs in edges.items()
        for a in inputs
    ]
    rank |= {slot: rank[route[0]] + i for route in routes for i, slot in enumerate(route)}
    width = {s: PADDING + LETTER * len(labels[s]) if s in labels else 0 for s in rank}
    x: dict[str, float] = {}
    for row in range(rank[END] + 1):
        above = {
            slot: [x[a] for route in routes for a, b in pairwise(route) if b == slot] or [0.0]
            for slot in rank
            if rank[slot] == row
        }
        left = -(sum(width[slot] + GAP for slot in above) - GAP) / 2
        for slot in sorted(above, key=lambda slot: (sum(above[slot]) / len(above[slot]), slot)):
            x[slot], left = left + width[slot] / 2, left + width[slot] + GAP

    def path(route: list[str]) -> str:
        parts = [f"M{x[route[0]]:g} {rank[route[0]] * ROW_HEIGHT + BOX_HEIGHT}"]
        for a, b in pairwise(route):
            top = rank[b] * ROW_HEIGHT
            middle = top - (ROW_HEIGHT - BOX_HEIGHT) // 2
            parts.append(f"C{x[a]:g} {middle} {x[b]:g} {middle} {x[b]:g} {top}")
            parts.append(f"v{BOX_HEIGHT}" * (b not in labels))
        return "".join(parts)

    return {
        "width": 2 * max(abs(x[slot]) + width[slot] / 2 for slot in x) + GAP,
        "height": rank[END] * ROW_HEIGHT + BOX_HEIGHT,
        "box_height": BOX_HEIGHT,
        "boxes": [(labels[s], x[s], rank[s] * ROW_HEIGHT, width[s]) for s in edges],
        "paths": [path(route) for route in routes],
    }
