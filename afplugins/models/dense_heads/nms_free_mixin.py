from abc import abstractmethod
from collections.abc import Sequence

from mmdet.models.dense_heads.base_dense_head import BaseDenseHead
from mmdet.structures import SampleList
from mmdet.utils import InstanceList, OptConfigType
from torch import Tensor

from afplugins.models.task_modules import Candidates, Grid, Levels, decode_candidates


class NmsFreeMixin(BaseDenseHead):
    """A dense head whose best scores are its detections. List it before the stock head.

    ``afplugins export`` takes any detector with such a head.
    """

    @abstractmethod
    def candidates(self, outputs: Sequence[Levels], cfg: dict) -> Candidates:
        """Scores and boxes from the outputs of ``forward``; ``cfg`` is a ``test_cfg``."""

    def find(self, x: Levels) -> Candidates:
        """Scores and boxes from the neck's maps, in tensor operations alone."""
        return self.candidates(self(x), self.test_cfg or {})

    def predict(self, x: Levels, batch_data_samples: SampleList, rescale: bool = False) -> InstanceList:
        metas = [sample.metainfo for sample in batch_data_samples]
        return decode_candidates(self.find(x), metas, self.test_cfg or {}, rescale)

    def predict_by_feat(
        self, *outputs: Levels, batch_img_metas: list[dict], cfg: OptConfigType = None, rescale: bool = False
    ) -> InstanceList:
        cfg = cfg or self.test_cfg or {}
        return decode_candidates(self.candidates(outputs, cfg), batch_img_metas, cfg, rescale)

    def grid(self, maps: Levels) -> Grid:
        return Grid.of(self.prior_generator, maps)

    def decode_with_coder(self, grid: Grid, box_outputs: Tensor) -> Tensor:
        """(B, P, 4) outputs through the head's ``bbox_coder``, which takes no batch."""
        priors = grid.priors[None].expand(box_outputs.size(0), -1, -1)
        return self.bbox_coder.decode(priors.flatten(0, 1), box_outputs.flatten(0, 1)).view_as(box_outputs)
