"""Let ``torch.load`` read mmengine's checkpoints in its default mode, which runs no code.

They hold the log history: NumPy arrays in ``HistoryBuffer`` objects.
"""

import os
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from mmengine.logging import HistoryBuffer


def _history_statistic(owner: object, name: str) -> Callable:
    """Stands in for ``getattr``: the real one would let a file reach any attribute of an allowed object."""
    if owner is not HistoryBuffer or name not in ('min', 'max', 'mean', 'current'):
        raise pickle.UnpicklingError(f'The checkpoint asks for the attribute {name!r}, which is not allowed.')
    return getattr(HistoryBuffer, name)


_ARRAY_BUILDERS: dict = {'_reconstruct': np.empty(0).__reduce__()[0], 'scalar': np.float64(0).__reduce__()[0]}
_DTYPES = [type(np.dtype(name)) for name in ('float32', 'float64', 'int32', 'int64')]

torch.serialization.add_safe_globals(
    [
        (_history_statistic, 'builtins.getattr'),
        # As pairs, because the onedl fork removes the bare classes after each of its own loads.
        *((kind, f'{kind.__module__}.{kind.__qualname__}') for kind in (HistoryBuffer, np.ndarray, np.dtype, *_DTYPES)),
        # NumPy 1 and NumPy 2 spell the module differently.
        *(
            (builder, f'numpy.{core}.multiarray.{name}')
            for core in ('core', '_core')
            for name, builder in _ARRAY_BUILDERS.items()
        ),
    ]
)


@contextmanager
def only_weights(source: object = 'A checkpoint') -> Iterator[None]:
    """Make every ``torch.load`` meanwhile refuse code, even where its caller asks otherwise, as the onedl fork does."""
    with (
        patch.dict(os.environ, TORCH_FORCE_WEIGHTS_ONLY_LOAD='1', TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD='0'),
        patch.object(torch.serialization, 'safe_globals', nullcontext),  # the fork would allow the real getattr
    ):
        try:
            yield
        except pickle.UnpicklingError as error:
            raise ValueError(
                f'{source} was refused: it is no checkpoint, or holds more than weights and logs.'
            ) from error


def read_checkpoint(path: Path) -> dict:
    """Load a local file onto the CPU. One that is damaged, or would run code, is a ``ValueError``."""
    try:
        with only_weights(path):
            return torch.load(path, map_location='cpu', weights_only=True)
    except (OSError, RuntimeError, EOFError, LookupError) as error:
        raise ValueError(f'{path} is not a whole checkpoint: {error}') from error
