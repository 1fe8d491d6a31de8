"""Time PyTorch's matrix product on one thread.

Each input line is "FORM M N K CALLS", with a form of NN, NT or TN. Each output line is the seconds
of the fastest call. The caller alternates these with its own timings, so that both meet the same noise.
"""

from __future__ import annotations

import sys
import time

import torch


def main() -> None:
    torch.set_num_threads(1)
    for line in sys.stdin:
        form, *sizes = line.split()
        m, n, k, calls = map(int, sizes)
        a = torch.randn(k, m).T if form[0] == "T" else torch.randn(m, k)
        b = torch.randn(n, k).T if form[1] == "T" else torch.randn(k, n)
        c, fastest = torch.empty(m, n), float("inf")
        for _ in range(calls):
            start = time.perf_counter()
            torch.mm(a, b, out=c)
            fastest = min(fastest, time.perf_counter() - start)
        print(fastest, flush=True)


if __name__ == "__main__":
    main()
