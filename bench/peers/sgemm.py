"""Time PyTorch's matrix product on one thread.

The arguments are a number of calls, and then shapes such as NT,700,300,100: a form of NN, NT or TN, then m, n and k.
The output is a JSON list of the seconds of each shape's fastest call.
"""

from __future__ import annotations

import json
import sys
import time

import torch


def fastest(shape: str, calls: int) -> float:
    form, *sizes = shape.split(",")
    m, n, k = map(int, sizes)
    a = torch.randn(k, m).T if form[0] == "T" else torch.randn(m, k)
    b = torch.randn(n, k).T if form[1] == "T" else torch.randn(k, n)
    c, least = torch.empty(m, n), float("inf")
    for _ in range(calls):
        start = time.perf_counter()
        torch.mm(a, b, out=c)
        least = min(least, time.perf_counter() - start)
    return least


def main() -> None:
    torch.set_num_threads(1)
    print(json.dumps([fastest(shape, int(sys.argv[1])) for shape in sys.argv[2:]]))


if __name__ == "__main__":
    main()
