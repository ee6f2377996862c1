"""Give each object one location. Costs are (B, G, P), and an infinite cost forbids a pair.

Both matchers return (B, G) location indices, with -1 for an object left without one.
"""

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

# SciPy refuses a matrix with no finite solution. In float64 this still resolves costs to 1e-7.
_FORBIDDEN = 1e9
DIVERGED = (
    'Training diverged: the predictions or the loss are not finite. '
    'Lower the learning rate, lengthen the warm-up or clip the gradients.'
)


def require_no_nan(*tensors: Tensor) -> None:
    """Waits for the device, so call it only where the host needs the values anyway."""
    if torch.stack([tensor.detach().amax() for tensor in tensors if tensor.numel()]).isnan().any():
        raise FloatingPointError(DIVERGED)


def optimal_match(cost: Tensor) -> Tensor:
    """Match as many objects as possible to distinct locations, at the least total cost."""
    # The other objects can take at most G - 1 of an object's G cheapest locations, so some optimal
    # matching uses only those. Just these leave the device.
    cheapest = cost.topk(min(cost.shape[1:]), largest=False, sorted=False)
    costs, locations = cheapest.values.cpu().double().numpy(), cheapest.indices.cpu().numpy()
    return torch.from_numpy(np.stack(list(map(_solve, costs, locations)))).to(cost.device)


def _solve(costs: np.ndarray, locations: np.ndarray) -> np.ndarray:
    """Solve one image from each object's K cheapest costs and their locations, both (G, K)."""
    allowed = np.isfinite(costs)
    objects, rows = np.unique(allowed.nonzero()[0], return_inverse=True)
    shortlist, columns = np.unique(locations[allowed], return_inverse=True)
    matrix = np.full((len(objects), len(shortlist)), _FORBIDDEN)
    matrix[rows, columns] = costs[allowed]
    rows, columns = linear_sum_assignment(matrix)
    served = matrix[rows, columns] < _FORBIDDEN
    matched = np.full(len(costs), -1)
    matched[objects[rows[served]]] = shortlist[columns[served]]
    return matched


def argmin_match(cost: Tensor) -> Tensor:
    """Give each object its cheapest location; a contested one goes to the cheaper claim, then the first."""
    least, location = cost.min(dim=-1)  # (B, G)
    turn = least.argsort(dim=-1, stable=True).argsort(dim=-1)
    first_turn = turn.new_full((len(cost), cost.size(-1)), cost.size(1)).scatter_reduce_(1, location, turn, 'amin')
    return location.where(least.isfinite() & (first_turn.gather(1, location) == turn), -1)


def cheapest_owners(cost: Tensor, allowed: Tensor) -> Tensor:
    """(..., P): of the objects that are ``allowed`` at a location, the cheapest, then the first; -1 if none."""
    least, owners = cost.where(allowed, torch.inf).min(dim=-2)
    return owners.where(least.isfinite(), -1)


def with_matches(owners: Tensor, locations: Tensor) -> Tensor:
    """Write a matcher's (B, G) result into (B, P) owners."""
    objects = torch.arange(locations.size(1), device=locations.device).expand_as(locations)
    # Unmatched objects land in a spare first column.
    return torch.cat([owners[:, :1], owners], dim=1).scatter_(1, locations + 1, objects)[:, 1:]
