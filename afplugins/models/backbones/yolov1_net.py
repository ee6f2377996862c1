from typing import Any, Literal

from mmcv.cnn import ConvModule
from mmdet.registry import MODELS
from mmdet.utils import OptConfigType
from mmengine.model import BaseModule
from torch import Tensor, nn

from afplugins.options import one_of

POOL = None
# A convolution is its kernel, its width and, if that is not 1, its stride.
LAYERS: dict[str, list] = {
    'paper': [
        *[(7, 64, 2), POOL, (3, 192), POOL],
        *[(1, 128), (3, 256), (1, 256), (3, 512), POOL],
        *[(1, 256), (3, 512)] * 4,
        *[(1, 512), (3, 1024), POOL],
        *[(1, 512), (3, 1024)] * 2,
        *[(3, 1024), (3, 1024, 2), (3, 1024), (3, 1024)],
    ],
    'tiny': [*(layer for stage in range(6) for layer in ((3, 16 * 2**stage), POOL)), (3, 1024), (3, 256)],
}


@MODELS.register_module()
class YOLOv1Net(BaseModule):
    """The paper's 24 convolutions, 1024 wide at the end, or the 8 of the tiny network, 256 wide. The stride is 64."""

    def __init__(
        self, arch: Literal['paper', 'tiny'] = 'paper', norm_cfg: OptConfigType = None, init_cfg: Any = None
    ) -> None:
        super().__init__(init_cfg)
        self.layers, width = nn.Sequential(), 3
        activation = dict(type='LeakyReLU', negative_slope=0.1)
        for layer in LAYERS[one_of('arch', arch, LAYERS)]:
            if layer is POOL:
                self.layers.append(nn.MaxPool2d(2, ceil_mode=True))
                continue
            kernel, out, stride = (*layer, 1)[:3]
            self.layers.append(
                ConvModule(width, out, kernel, stride, kernel // 2, norm_cfg=norm_cfg, act_cfg=activation)
            )
            width = out

    def forward(self, x: Tensor) -> tuple[Tensor]:
        return (self.layers(x),)
