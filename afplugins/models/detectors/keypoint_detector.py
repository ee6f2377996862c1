from mmdet.models.detectors import SingleStageDetector
from mmdet.registry import MODELS
from mmdet.structures import SampleList
from torch import Tensor

from afplugins.models.task_modules.views import View


@MODELS.register_module()
class KeypointDetector(SingleStageDetector):
    """A detector with a ``KeypointHead``, which ``KeypointTTAModel`` can run on several views."""

    def propose(self, batch_inputs: Tensor, batch_data_samples: SampleList) -> list[View]:
        """One view's proposals on the original, unflipped image."""
        outputs = self.bbox_head(self.extract_feat(batch_inputs), last_only=True)
        views = self.bbox_head.decode(outputs, [sample.metainfo for sample in batch_data_samples], rescale=True)
        return [view.unflipped() for view in views]
