"""Fold batch norms into the convolutions before them.

mmcv's ``fuse_conv_bn`` pairs layers by the order of their attributes and edits the convolution
in place, which is wrong for pre-activation blocks and for RTMDet's shared convolutions.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import cast

from mmcv.cnn import Conv2d, ConvModule
from mmdet.models.backbones.res2net import Bottle2neck
from mmdet.models.backbones.resnet import BasicBlock, Bottleneck, ResNet
from torch import nn
from torch.nn.utils import fuse_conv_bn_eval


def _adjacent_layers(block: nn.Module) -> Iterator[tuple[str, str]]:
    """Names of layers of which the first is known to feed the second, and nothing else."""
    if type(block).forward is nn.Sequential.forward:
        yield from pairwise(block._modules)
    if isinstance(block, ConvModule) and block.with_norm and ('conv', 'norm') in pairwise(block.order):
        yield 'conv', block.norm_name
    if isinstance(block, ResNet | BasicBlock | Bottleneck):
        for index in '123':
            if {f'conv{index}', norm := getattr(block, f'norm{index}_name', '')} <= block._modules.keys():
                yield f'conv{index}', norm
    if isinstance(block, Bottle2neck):
        yield from ((f'convs.{index}', f'bns.{index}') for index in range(len(block.convs)))


def fold_norms(model: nn.Module) -> None:
    """Fold in place. The model must be in eval mode; norms that cannot be folded stay."""
    for block in list(model.modules()):
        for first, second in list(_adjacent_layers(block)):
            conv, norm = block.get_submodule(first), block.get_submodule(second)
            plain_conv = type(conv) in (nn.Conv2d, Conv2d) and not conv._forward_pre_hooks
            if plain_conv and isinstance(norm, nn.modules.batchnorm._BatchNorm) and norm.track_running_stats:
                block.set_submodule(first, fuse_conv_bn_eval(cast(nn.Conv2d, conv), norm))
                block.set_submodule(second, nn.Identity())
