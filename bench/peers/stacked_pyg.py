"""GCRN-M1 with mean aggregation, predicting the links of a weft dataset of snapshots."""

from __future__ import annotations

import argparse
import functools
from pathlib import Path

import torch
from torch import Tensor, nn
from torch_geometric.nn import SimpleConv
from torch_geometric.utils import add_remaining_self_loops, scatter, to_torch_csr_tensor

from common import base_parser, configure, report
from series import Snapshot, read_series
from snapshots_pyg import Links, fit


def mean_adjacency(snapshot: Snapshot, nodes: int) -> Tensor:
    """A row for each destination, which averages over itself and its sources."""
    edges, weights = add_remaining_self_loops(snapshot.edges, snapshot.weights, num_nodes=nodes)
    degrees = scatter(weights, edges[1], dim_size=nodes)
    return to_torch_csr_tensor(edges.flip(0), weights / degrees[edges[1]], size=nodes)


class StackedLinks(Links):
    """LSTM(ReLU(Linear(mean))). The adjacencies and the standardised features are made once, and are not timed."""

    def __init__(self, args: argparse.Namespace) -> None:
        series = list(read_series(Path(args.dataset)))
        nodes, inputs = series[0].features.shape
        super().__init__(args, nodes, [s.links[0] * nodes + s.links[1] for s in series])
        deviation, mean = torch.std_mean(series[0].features, 0)
        standard = functools.cache(lambda x: (x - mean) / deviation)
        self.snapshots = [(standard(s.features), mean_adjacency(s, nodes)) for s in series]
        self.aggregate = SimpleConv()
        self.linear = nn.Linear(inputs, args.hidden)
        self.lstm = nn.LSTM(args.hidden, args.hidden)

    def encode(self, past: slice) -> Tensor:
        steps = [self.linear(self.aggregate(x, adjacency)).relu() for x, adjacency in self.snapshots[past]]
        _, (h, _) = self.lstm(torch.stack(steps))
        return h[0]


def main() -> None:
    parser = base_parser(__doc__, epochs=2)
    parser.add_argument("--dataset", required=True)
    parser.add_argument("--window", type=int, default=4)
    parser.add_argument("--hidden", type=int, default=64)
    parser.add_argument("--lr", type=float, default=1e-2)
    args = parser.parse_args()
    configure(args)
    report(args, *fit(args, StackedLinks(args)))


if __name__ == "__main__":
    main()
