"""PyTorch Geometric, the peer of our GraphSAGE in the benchmark and in the tests.

Its release 2.8 calls `torch.jit.script` on import, which torch no longer has. That only compiled
a few functions, so they can stay as they are.
"""

from unittest.mock import patch

import torch

with patch.object(torch.jit, "script", lambda function: function, create=True):
    from torch_geometric.data import Batch, Data
    from torch_geometric.nn import SAGEConv, global_max_pool, global_mean_pool

__all__ = ["Batch", "Data", "SAGEConv", "global_max_pool", "global_mean_pool"]
