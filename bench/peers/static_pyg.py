"""Full-batch node classification by a GCN of two layers, on Cora (LINQS' files) or Facebook pages (MUSAE's)."""

from __future__ import annotations

import argparse
import gzip
import json
import warnings

import pandas as pd
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric.nn import GCNConv
from torch_geometric.utils import to_undirected

from common import EpochTimer, base_parser, configure, report
from snapshots_pyg import Graph, SymmetricSpmm

warnings.filterwarnings("ignore", message="Sparse")
DROPOUT = 0.5


def read_cora(args: argparse.Namespace) -> tuple[Tensor, Tensor, Tensor]:
    """The places of the features that are 1, the labels and the edges."""
    papers = pd.read_csv(args.features, sep="\t", header=None, index_col=0)
    ones = torch.tensor(papers.iloc[:, :-1].to_numpy("bool")).nonzero().T
    links = pd.read_csv(args.edges, sep="\t", header=None)
    edges = torch.stack([torch.tensor(papers.index.get_indexer(links[c])) for c in (0, 1)])
    return ones, torch.tensor(pd.factorize(papers.iloc[:, -1], sort=True)[0]), edges


def read_facebook(args: argparse.Namespace) -> tuple[Tensor, Tensor, Tensor]:
    """As read_cora. The ids count from zero."""
    with gzip.open(args.features) as file:
        ones = torch.tensor([(int(node), word) for node, words in json.load(file).items() for word in words]).T
    labels = pd.read_csv(args.labels, index_col="id").sort_index()["page_type"]
    return ones, torch.tensor(pd.factorize(labels, sort=True)[0]), torch.tensor(pd.read_csv(args.edges).to_numpy()).T


class Net(nn.Module):
    """Each node's features add up to 1. Dropout draws only for the 1% of them that are not zero."""

    def __init__(self, ones: Tensor, labels: Tensor, edges: Tensor, args: argparse.Namespace) -> None:
        super().__init__()
        nodes, inputs = len(labels), int(ones[1].max()) + 1
        self.places = (ones[0] * inputs + ones[1]).unique()
        rows, self.columns = self.places // inputs, self.places % inputs
        counts = rows.bincount(minlength=nodes)
        self.values, self.starts = 1 / counts[rows], counts.cumsum(0) - counts
        self.edges = to_undirected(edges, num_nodes=nodes)
        self.first = GCNConv(inputs, args.hidden, cached=True)
        self.second = GCNConv(args.hidden, int(labels.max()) + 1, cached=True)
        self.sparse = args.sparse
        if self.sparse:
            self.graph = Graph.build(self.edges, None, nodes)
            self.first.lin.weight = nn.Parameter(self.first.lin.weight.detach().T.contiguous())
        else:
            self.x = torch.zeros(nodes, inputs)

    def forward(self) -> Tensor:
        values = F.dropout(self.values, DROPOUT, self.training)
        if not self.sparse:
            self.x.view(-1)[self.places] = values
            return self.second(F.dropout(self.first(self.x, self.edges).relu(), DROPOUT, self.training), self.edges)
        h = F.embedding_bag(self.columns, self.first.lin.weight, self.starts, mode="sum", per_sample_weights=values)
        h = F.dropout((SymmetricSpmm.apply(self.graph.csr, h) + self.first.bias).relu(), DROPOUT, self.training)
        return SymmetricSpmm.apply(self.graph.csr, self.second.lin(h)) + self.second.bias


def main() -> None:
    parser = base_parser(__doc__, epochs=200)
    parser.add_argument("--edges", required=True, help="cora.cites or facebook_edges.csv, or .gz")
    parser.add_argument("--features", required=True, help="cora.content, or .gz; or facebook.json.gz")
    parser.add_argument("--labels", help="facebook_target.csv, or .gz")
    parser.add_argument("--split", required=True, help="random nodes for training, validation and test: 140,500,1000")
    parser.add_argument("--sparse", action="store_true", help="sparse products in place of GCNConv's forward")
    parser.add_argument("--hidden", type=int, default=64)
    parser.add_argument("--lr", type=float, default=1e-2)
    args = parser.parse_args()
    configure(args)

    ones, y, edges = read_facebook(args) if args.labels else read_cora(args)
    sizes = [int(size) for size in args.split.split(",")]
    train, val, test = torch.randperm(len(y))[: sum(sizes)].split(sizes)
    net = Net(ones, y, edges, args)
    optimizer = torch.optim.Adam(net.parameters(), lr=args.lr, weight_decay=5e-4, fused=True)
    timer = EpochTimer()
    history: list[dict[str, float]] = []
    for _ in range(args.epochs):
        with timer.epoch():
            net.train()
            optimizer.zero_grad()
            F.cross_entropy(net()[train], y[train]).backward()
            optimizer.step()
        with torch.no_grad():
            right = (net.eval()().argmax(1) == y).double()
        history.append({"val_accuracy": right[val].mean().item(), "test_accuracy": right[test].mean().item()})
    report(args, timer, {"scores": max(history, key=lambda s: s["val_accuracy"])})


if __name__ == "__main__":
    main()
