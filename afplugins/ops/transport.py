"""Label assignment by optimal transport (Ge et al. 2021, arXiv 2103.14259)."""

import torch
from torch import Tensor


def dynamic_k(ious: Tensor, top: int) -> Tensor:
    """How many positives each object gets: the sum of its ``top`` best IoUs, rounded down, and at least 1."""
    return ious.topk(min(top, ious.size(-1))).values.sum(dim=-1).floor().clamp(min=1)


@torch.no_grad()
def transport_owners(
    costs: Tensor, locations: Tensor, supplies: Tensor, num_locations: int, epsilon: float = 0.1, rounds: int = 50
) -> Tensor:
    """Run Sinkhorn's rounds, and return each location's object: (B, P), -1 for the background.

    Object g offers ``supplies`` (B, G) labels to its K ``locations`` (B, G, K), at ``costs`` above
    the background's cost there; an infinite cost forbids the pair. The background supplies the
    rest. The plan is zero at every other pair, so a round takes G × K + P steps, not G × P.
    """
    columns = locations.flatten(1)

    def per_location(values: Tensor, start: Tensor, reduce: str) -> Tensor:
        return start.scatter_reduce(1, columns, values.flatten(1), reduce)

    def per_pair(values: Tensor) -> Tensor:
        return values.gather(1, columns).view_as(locations)

    # Each location's least cost is taken out, which the first round absorbs. Then float64 holds
    # the plan itself, and no round needs a logarithm.
    costs = costs.double() / epsilon
    least = per_location(costs, costs.new_zeros(len(costs), num_locations), 'amin')
    kernel = (per_pair(least) - costs).clamp(min=-600).exp() * costs.isfinite()
    background = least.clamp(min=-600).exp()
    supplies = supplies.double()[..., None] * kernel.any(dim=-1, keepdim=True)
    background_supply = (num_locations - supplies.sum(dim=1)).clamp(min=1)

    tiny = torch.finfo(torch.float64).tiny
    u, background_u = torch.ones_like(supplies), torch.ones_like(background_supply)
    for _ in range(rounds):
        v = (background * background_u).scatter_add_(1, columns, (kernel * u).flatten(1)).reciprocal_()
        offers = kernel * per_pair(v)
        u = supplies / offers.sum(dim=-1, keepdim=True).clamp_(min=tiny)
        background_offers = v.mul_(background)
        background_u = background_supply / background_offers.sum(dim=1, keepdim=True)

    # Each supplier's row is divided by its maximum. Ties go to objects, and to the first of them.
    shares = offers / offers.amax(dim=-1, keepdim=True).clamp(min=tiny)
    best = per_location(shares, background_offers / background_offers.amax(dim=1, keepdim=True), 'amax')
    nobody = costs.size(1)
    objects = torch.arange(nobody, device=costs.device)[:, None]
    claims = objects.where((shares == per_pair(best)) & (kernel > 0), nobody)
    owners = per_location(claims, torch.full_like(best, nobody, dtype=torch.long), 'amin')
    return owners.where(owners < nobody, -1)
