"""Forecast some windows with the weights that a weft test wrote, and save the predictions, loss and gradients.

Usage: snapshots_parity.py DATASET CASE.json OUT.npz
"""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.func import functional_call
from torch_geometric.utils import scatter

from series import read_series
from snapshots_pyg import GCRNM2, TGCN, Graph

# Each model puts weft's flat weights into PyTorch's layout, and autograd takes the gradients back out of it.
Weights = dict[str, Tensor]
KINDS = {"weight": "gcn.lin.weight", "bias": "gcn.bias"}


def call(module: nn.Module, weights: Weights, *inputs: object) -> Tensor:
    shaped = {name: weights[name].view_as(parameter) for name, parameter in module.named_parameters()}
    return functional_call(module, shaped, inputs, strict=True)


def tgcn(weights: Weights, width: int, xs: Tensor, graphs: Sequence[Graph]) -> Tensor:
    own = {}
    for kind, name in KINDS.items():
        own[f"gates.{name}"] = torch.cat([weights[f"layer1.reset.{kind}"], weights[f"layer1.update.{kind}"]])
        own[f"candidate.{name}"] = weights[f"layer1.candidate.{kind}"]
    return call(TGCN(xs.size(2), width, "edges"), own, xs, graphs)


def gcrn_m2(weights: Weights, width: int, xs: Tensor, graphs: Sequence[Graph]) -> Tensor:
    own = {}
    for kind, name in KINDS.items():
        i, f, g, o = weights[f"layer1.gates.{kind}"].chunk(4)
        own[f"gates.{name}"] = torch.cat([i, f, o, g])
    return call(GCRNM2(xs.size(2), width, "edges"), own, xs, graphs)


def evolvegcn_o(weights: Weights, width: int, xs: Tensor, graphs: Sequence[Graph]) -> Tensor:
    """Two layers of ReLU(A x W'), where W has stepped through a GRU once for each snapshot."""
    x, (src, dst) = xs[-1], graphs[-1].edges
    for layer in ("layer1", "layer2"):
        gru, evolved = nn.GRUCell(x.size(1), x.size(1)), weights[f"{layer}.first"].view(width, -1)
        own = {
            f"{kind}_{side}": weights[f"{layer}.gru.{name}.{kind}"]
            for kind in KINDS
            for name, side in (("input", "ih"), ("state", "hh"))
        }
        for _ in graphs:
            evolved = call(gru, own, evolved, evolved)
        x = F.linear(scatter(graphs[-1].weight[:, None] * x[src], dst, dim_size=len(x)), evolved).relu()
    return x


MODELS = {"tgcn": tgcn, "gcrn-m2": gcrn_m2, "evolvegcn-o": evolvegcn_o}


def main() -> None:
    torch.set_num_threads(1)
    series, case = list(read_series(Path(sys.argv[1]))), json.loads(Path(sys.argv[2]).read_text())
    window, horizon, width = (case["Settings"][name] for name in ("window", "horizon", "width"))
    mean, deviation = (torch.tensor(case["Statistics"][name]) for name in ("mean", "deviation"))
    xs = (torch.stack([s.features for s in series]) - mean) / deviation
    graphs = [Graph.build(s.edges, s.weights, xs.size(1)) for s in series]
    changes = torch.stack([(xs[t : t + horizon, :, 0] - xs[t - 1, :, 0]).T for t in case["Windows"]])
    saved = {}
    for model, flat in case["Weights"].items():
        weights = {name: torch.tensor(values).float().requires_grad_() for name, values in flat.items()}
        z = [MODELS[model](weights, width, xs[t - window : t], graphs[t - window : t]) for t in case["Windows"]]
        predictions = F.linear(torch.stack(z), weights["decide.weight"].view(horizon, width), weights["decide.bias"])
        loss = F.mse_loss(predictions, changes)
        gradients = dict(zip(weights, torch.autograd.grad(loss, list(weights.values())), strict=True))
        for name, value in (gradients | {"predictions": predictions, "loss": loss}).items():
            saved[f"{model}.{name}"] = value.detach().flatten().numpy()
    np.savez_compressed(sys.argv[3], allow_pickle=False, **saved)


if __name__ == "__main__":
    main()
