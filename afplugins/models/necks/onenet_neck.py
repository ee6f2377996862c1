from collections.abc import Sequence

from mmdet.models.necks import CTResNetNeck
from mmdet.registry import MODELS
from mmengine.model import xavier_init
from torch import Tensor, nn


@MODELS.register_module()
class OneNetNeck(CTResNetNeck):
    """CenterNet's up-stages with a lateral added after each. ``in_channels`` lists the backbone's, finest first."""

    def __init__(
        self, in_channels: Sequence[int], widths: Sequence[int] = (256, 128, 64), use_dcn: bool = False
    ) -> None:
        super().__init__(in_channels[-1], widths, (4,) * len(widths), use_dcn)
        self.laterals = nn.ModuleList(
            nn.Conv2d(skipped, width, 1) for skipped, width in zip(in_channels[-2::-1], widths, strict=True)
        )
        self.out_conv = nn.Conv2d(widths[-1], widths[-1], 3, padding=1)
        if not use_dcn:  # as the authors' weights have, though the norm makes it idle
            for layer in self.deconv_layers[::2]:
                layer.conv.bias = nn.Parameter(layer.conv.weight.new_zeros(layer.out_channels))

    def init_weights(self) -> None:
        """Xavier throughout, as the authors end up with. Offsets start at zero, as everywhere in mmdet."""
        for layer in self.modules():
            if getattr(layer, 'weight', None) is not None and layer.weight.dim() == 4:
                xavier_init(layer, distribution='uniform')
        for layer in self.deconv_layers[::2] if self.use_dcn else ():
            nn.init.zeros_(layer.conv.conv_offset.weight)

    def forward(self, x: Sequence[Tensor]) -> tuple[Tensor]:
        merged = x[-1]
        for conv, upsample, lateral, skipped in zip(
            self.deconv_layers[::2], self.deconv_layers[1::2], self.laterals, x[-2::-1]
        ):
            merged = upsample(conv(merged)) + lateral(skipped)
        return (self.out_conv(merged),)
