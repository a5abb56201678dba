"""Finding a network that has collapsed to a constant, as when all its ReLUs have died."""

import torch
from torch import Tensor

from calolab.arrays import Array
from calolab.events.subset import spread_over
from calolab.events.table import EventTable
from calolab.training.network import Network

EVENTS = 32
ROUNDINGS = 4
"""Equal inputs in different rows of a batch can round this many last digits apart."""
STEPS_TO_WAKE = 100
"""Before so many, one output that varies is enough: a new detector may point at one empty spot."""


def _is_constant(rows: Tensor) -> bool:
    # Outputs are of order one, so a saturated sigmoid's 1e-12 is as constant as zero.
    rounding = ROUNDINGS * torch.finfo(rows.dtype).eps * rows.abs().amax(dim=0).clamp(min=1)
    return bool((rows.amax(dim=0) - rows.amin(dim=0) <= rounding).all())


def collapsed_outputs(network: Network, table: EventTable, rows: Array) -> list[str]:
    """The names of the outputs that are the same for some events spread over these rows."""
    some = spread_over(rows, EVENTS)[:EVENTS]
    with torch.no_grad():
        batches = table.batches(some, network.events_at_once)
        parts = [network.outputs(network.batch_on_device(events)) for events in batches]
    joined = {name: torch.cat([part[name] for part in parts]) for name in parts[0]}
    constant = [name for name, values in joined.items() if len(values) > 1 and _is_constant(values)]
    excused = network.settings.steps < STEPS_TO_WAKE and len(constant) < len(joined)
    return [] if excused else constant
