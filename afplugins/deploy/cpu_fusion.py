"""Find the convolutions of a network, with the activations and shortcuts that a CPU can fuse into them."""

from functools import partial
from itertools import pairwise
from typing import Any, TypeGuard

import torch.nn.functional as F
from mmcv.cnn import ConvModule, Swish
from mmdet.models.backbones.resnet import BasicBlock, Bottleneck
from mmdet.models.layers import ResLayer
from torch import Tensor, nn

from afplugins.deploy.fused_conv import RELU, Activation, FusedConv


class FusedResidual(nn.Module):
    """A ``BasicBlock`` or ``Bottleneck`` whose norms are folded."""

    def __init__(self, convs: list[nn.Conv2d], downsample: nn.Module | None) -> None:
        super().__init__()
        self.body = nn.Sequential(*(FusedConv(conv, RELU) for conv in convs[:-1]))
        self.last = FusedConv(convs[-1], RELU)
        self.downsample = downsample or nn.Identity()
        self.owns_shortcut = downsample is not None  # nothing else reads it

    def forward(self, x: Tensor) -> Tensor:
        return self.last(self.body(x), self.downsample(x), self.owns_shortcut)


def _is_plain(layer: object) -> TypeGuard[nn.Conv2d]:
    """Whether a layer is a convolution that nothing has changed and nothing listens to."""
    return (
        type(layer) is nn.Conv2d
        and layer.padding_mode == 'zeros'
        and not isinstance(layer.padding, str)
        and not (layer._forward_hooks or layer._forward_pre_hooks or 'forward' in vars(layer))
    )


def _fusable(activation: object) -> Activation | None:
    if type(activation) is nn.LeakyReLU:
        slope = activation.negative_slope
        return Activation(('leaky_relu', [slope], ''), partial(F.leaky_relu, negative_slope=slope, inplace=True))
    if type(activation) in (Swish, nn.SiLU):
        return Activation(('swish', [], ''), partial(F.silu, inplace=True))
    return RELU if type(activation) is nn.ReLU else None


def _fuse_pair(block: nn.Module, first: str, second: str) -> None:
    if _is_plain(conv := getattr(block, first)) and (activation := _fusable(getattr(block, second, None))):
        setattr(block, first, FusedConv(conv, activation))
        setattr(block, second, nn.Identity())


def fuse_for_cpu(block: Any) -> nn.Module:
    """Return the block, or its replacement, with all that can be fused within it fused."""
    if type(block).forward in (BasicBlock.forward, Bottleneck.forward) and not getattr(block, 'with_plugins', False):
        layers = dict(block.named_children())
        convs = [layer for layer in layers.values() if _is_plain(layer)]
        folded = sum(isinstance(layer, nn.Identity) for layer in layers.values())
        if len(convs) == folded == (3 if 'conv3' in layers else 2):
            return FusedResidual(convs, fuse_for_cpu(layers['downsample']) if 'downsample' in layers else None)
    if type(block) is ConvModule and block.order[0] == 'conv' and isinstance(block.norm, nn.Identity | None):
        _fuse_pair(block, 'conv', 'activate')
    if type(block) is nn.Sequential:
        for first, second in list(pairwise(block._modules)):
            _fuse_pair(block, first, second)
    for name, child in list(block._modules.items()):
        if child is not None:
            setattr(block, name, fuse_for_cpu(child))
    if type(block) is ResLayer:
        for before, after in pairwise(block):
            if isinstance(before, FusedResidual) and isinstance(after, FusedResidual):
                after.owns_shortcut = True
    return FusedConv(block) if _is_plain(block) else block
