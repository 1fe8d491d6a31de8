"""Train tgn_reference.py on a case that a weft test wrote, and save each step's logits and gradients.

Usage: tgn_parity.py CASE.json OUT.npz
"""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from common import Events
from tgn_reference import TGN, batches

TORCH_NAMES = {
    "updater.input.weight": "updater.weight_ih",
    "updater.input.bias": "updater.bias_ih",
    "updater.state.weight": "updater.weight_hh",
    "updater.state.bias": "updater.bias_hh",
}


def table(features: dict[str, Any], rows: int) -> Tensor:
    return torch.tensor(features["Values"] or [], dtype=torch.float32).view(rows, features["Width"])


def main() -> None:
    case = json.loads(Path(sys.argv[1]).read_text())
    stream, settings = case["Stream"], case["Settings"]
    torch.set_num_threads(1)
    time = torch.tensor(stream["Time"])
    events = Events(torch.tensor(stream["Src"]), torch.tensor(stream["Dst"]), time - time[0], stream["Nodes"])
    args = argparse.Namespace(
        width=settings["width"], pair_features=settings["pair-features"], dropout=0.0, visible="event"
    )
    edge_features = table(stream["EdgeFeatures"], len(time))
    node_features = table(stream["NodeFeatures"], stream["Nodes"])
    model = TGN(events, case["Training"], edge_features, node_features, args)
    parameters = {
        name: model.get_parameter(TORCH_NAMES.get(name, name.removeprefix("attention."))) for name in case["Weights"]
    }
    unset = set(model.parameters()) - set(parameters.values()) - {model.from_pair.weight}
    if unset:
        raise SystemExit(f"the case lacks {len(unset)} of the reference's parameters")
    for name, parameter in parameters.items():
        parameter.data.copy_(torch.tensor(case["Weights"][name]).view_as(parameter))

    optimizer = torch.optim.Adam(parameters.values(), lr=1e-3)
    negatives, saved = torch.tensor(case["Negatives"]), {}
    for step, batch in enumerate(batches(0, len(negatives), settings["batch"])):
        optimizer.zero_grad()
        logits = model(batch, negatives[batch])
        (F.softplus(-logits[0]).mean() + F.softplus(logits[1]).mean()).backward()
        saved[f"{step}.logits"] = logits.detach().flatten().numpy().copy()
        for name, parameter in parameters.items():
            gradient = torch.zeros_like(parameter) if parameter.grad is None else parameter.grad
            saved[f"{step}.{name}"] = gradient.flatten().numpy().copy()
        optimizer.step()
    np.savez_compressed(sys.argv[2], allow_pickle=False, **saved)


if __name__ == "__main__":
    main()
