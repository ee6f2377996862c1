from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from mmcv.cnn import Scale
from mmdet.registry import MODELS
from mmdet.utils import OptConfigType
from mmengine.model import bias_init_with_prob
from torch import Tensor, nn

from afplugins import ops
from afplugins.models.dense_heads.pss_head import PSSHead
from afplugins.models.dense_heads.selector_mixin import BaseOutputs
from afplugins.models.layers.local_tower import LocalTower
from afplugins.models.task_modules import Candidates, Grid, Levels


@MODELS.register_module()
class FastPSSHead(PSSHead):
    """PSS that selects first, and runs FCOS's two towers only at the locations that it kept.

    A narrow *scout* tower learns to predict the towers' best score, and the selector reads that
    guess. Training is dense. ``test_cfg.num_locations`` is how many locations an image keeps:
    by default ``max_per_img``, and at least 100.

    Args:
        scout_channels, scout_convs: The scout's width and depth.
        scout_weight: Of the scout's loss; low, so that the neck serves the towers first.
        norm_cfg: A batch norm; see ``LocalTower``.
    """

    def __init__(
        self,
        *args: Any,
        scout_channels: int = 64,
        scout_convs: int = 3,
        scout_weight: float = 0.1,
        norm_cfg: OptConfigType = None,
        selector: OptConfigType = None,
        **shared: Any,
    ) -> None:
        selector = {'type': 'PeakSelector', 'in_channels': scout_channels, **(selector or {})}
        super().__init__(*args, norm_cfg=norm_cfg or dict(type='BN'), selector=selector, **shared)
        if self.dcn_on_last_conv or self.conv_cfg or self.cls_predictor_cfg:
            raise ValueError('FastPSSHead has plain convolutions: no dcn_on_last_conv, conv_cfg or cls_predictor_cfg.')
        self.scout_weight = scout_weight
        self.scout = LocalTower(self.in_channels, scout_channels, scout_convs, self.norm_cfg)
        self.scout_score = nn.Conv2d(scout_channels, 1, 1)
        if isinstance(self.init_cfg, dict) and 'override' in self.init_cfg:
            prior = dict(type='Normal', name='scout_score', std=0.01, bias=bias_init_with_prob(0.005))
            self.init_cfg['override'] = [self.init_cfg['override'], prior]

    def _init_layers(self) -> None:
        self.cls_convs, self.reg_convs = (
            LocalTower(self.in_channels, self.feat_channels, self.stacked_convs, self.norm_cfg) for _ in range(2)
        )
        # FCOS's 3×3 predictors would widen every patch, and double the towers' work.
        self.conv_cls, self.conv_reg, self.conv_centerness = (
            nn.Conv2d(self.feat_channels, width, 1) for width in (self.cls_out_channels, 4, 1)
        )
        self.scales = nn.ModuleList(Scale(1.0) for _ in self.strides)

    def forward(self, x: Levels, sparse: bool = False) -> Any:
        """FCOS's outputs, then the scout's and the selector's logits.

        With ``sparse``: the kept (B, K) locations, and FCOS's outputs and the selector's there, as (B, K, ·).
        """
        features = self.scout(x)
        guesses = [self.scout_score(level) for level in features]
        selections = self.select(features, guesses, None)
        if not sparse:
            return *self._on_maps(x), guesses, selections
        locations = self._keep(guesses, selections, self.test_cfg or {})
        if self.patches_are_cheaper(x, locations.size(1)):
            outputs = self._on_patches(x, locations)
        else:
            outputs = [ops.rows_at(ops.flatten_levels(maps), locations) for maps in self._on_maps(x)]
        return locations, *outputs, ops.rows_at(ops.flatten_levels(selections), locations)

    def patches_are_cheaper(self, x: Levels, count: int) -> bool:
        """Compare the cells that the towers would compute."""
        in_a_patch = sum((2 * radius + 1) ** 2 for radius in range(self.stacked_convs))
        return count * in_a_patch < self.stacked_convs * sum(level.size(2) * level.size(3) for level in x)

    def _keep(self, guesses: Levels, selections: Levels, cfg: dict) -> Tensor:
        promise = (ops.flatten_levels(guesses).sigmoid() * ops.flatten_levels(selections).sigmoid())[..., 0]
        return ops.at_most(promise, cfg.get('num_locations', max(cfg.get('max_per_img', 0), 100))).indices

    def _on_maps(self, x: Levels) -> Sequence[Levels]:
        return list(zip(*map(self._predict, self.cls_convs(x), self.reg_convs(x), self.scales.parameters())))

    def _on_patches(self, x: Levels, locations: Tensor) -> list[Tensor]:
        patches, inside, levels = ops.cut_patches(x, locations, radius=self.stacked_convs)
        scales = torch.stack(list(self.scales.parameters()))[levels].view(-1, 1, 1, 1)
        cls_feature, reg_feature = (tower.at_centers(patches, inside) for tower in (self.cls_convs, self.reg_convs))
        return [rows.view(*locations.shape, rows.size(1)) for rows in self._predict(cls_feature, reg_feature, scales)]

    def _predict(self, cls_feature: Tensor, reg_feature: Tensor, scale: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        distances = self.conv_reg(reg_feature).float() * scale
        centerness = self.conv_centerness(reg_feature if self.centerness_on_reg else cls_feature)
        return self.conv_cls(cls_feature), distances.relu() if self.norm_on_bbox else distances.exp(), centerness

    def unpack(self, stock_outputs: Sequence[Levels]) -> BaseOutputs:
        return BaseOutputs(*stock_outputs[:3])

    def candidates(self, outputs: Sequence[Levels], cfg: dict) -> Candidates:
        found = super().candidates(outputs, cfg)
        return found.at(self._keep(outputs[-2], outputs[-1], cfg)) if cfg.get('with_selector', True) else found

    def find(self, x: Levels) -> Candidates:
        if self.training or not (self.test_cfg or {}).get('with_selector', True):
            return super().find(x)
        locations, logits, box_outputs, centerness, selections = self(x, sparse=True)
        grid = Grid(*(field[locations] for field in self.grid(x)))
        factors = centerness.sigmoid() * selections.sigmoid()
        return Candidates(logits, factors[..., 0], self.decode_boxes(grid, box_outputs))

    def loss_by_feat(  # type: ignore[override]
        self, class_logits: Levels, box_outputs: Levels, centerness: Levels, guesses: Levels, *rest: Any, **named: Any
    ) -> dict[str, Tensor]:
        """PSS's losses, and the scout's cross-entropy against the towers' best score."""
        best = ops.flatten_levels(ops.best_scores(class_logits, centerness))
        scout = F.binary_cross_entropy_with_logits(ops.flatten_levels(guesses), best, reduction='sum')
        losses = super().loss_by_feat(class_logits, box_outputs, centerness, *rest, **named)
        return dict(losses, loss_scout=self.scout_weight * scout / best.sum().clamp(min=1))
