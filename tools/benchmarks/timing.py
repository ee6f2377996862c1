import time
from collections.abc import Callable
from typing import NamedTuple

import torch
from mmengine.device import get_device

DEVICE = torch.device(get_device())
HEADER = '| Work | Peer | Peer, ms | Ours, ms | Speed-up |\n|---|---|--:|--:|--:|'


class Cells(list[str]):
    def markdown(self) -> str:
        return f'| {" | ".join(self)} |'


class Row(NamedTuple):
    work: str
    peer: str
    peer_ms: float
    our_ms: float

    def markdown(self) -> str:
        times = f'{self.peer_ms:,.1f}', f'{self.our_ms:,.1f}', f'{self.peer_ms / self.our_ms:.2f}×'
        return Cells([self.work, self.peer, *times]).markdown()


def now() -> float:
    """In milliseconds, once the device is idle."""
    if DEVICE.type == 'cuda':
        torch.cuda.synchronize()
    return 1000 * time.perf_counter()


def best_times(*jobs: Callable[[], object], rounds: int = 5) -> list[float]:
    """Each job's best time in milliseconds. Jobs take turns, so that a slow spell hits all alike."""
    best = [float('inf')] * len(jobs)
    for _ in range(rounds + 1):  # the first warms up
        for index, job in enumerate(jobs):
            start = now()
            job()
            best[index] = min(best[index], now() - start)
    return best
