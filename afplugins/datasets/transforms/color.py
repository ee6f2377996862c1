import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmdet.registry import TRANSFORMS

# The principal components of COCO's colours, for BGR values from 0 to 1.
EIGENVALUES = np.array([0.2141788, 0.01817699, 0.00341571])
EIGENVECTORS = np.array(
    [
        [-0.58752847, -0.69563484, 0.41340352],
        [-0.5832747, 0.00994535, -0.81221408],
        [-0.56089297, 0.71832671, 0.41158938],
    ]
)


@TRANSFORMS.register_module()
class RandomLighting(BaseTransform):
    """CornerNet's colour augmentation, on a BGR image. The result is float32 and is not clipped.

    Brightness, contrast and saturation change in random order, each by up to ``strength``. Then
    the colours shift along their principal components, with the deviation ``shift``.
    """

    def __init__(self, strength: float = 0.4, shift: float = 0.1) -> None:
        self.strength = strength
        self.shift = shift

    def transform(self, results: dict) -> dict:
        image = results['img'].astype(np.float32)
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)[..., None]
        neutral = [0, grey.mean(), grey]  # what no brightness, no contrast and no saturation leave
        for index in np.random.permutation(3):
            factor = np.random.uniform(1 - self.strength, 1 + self.strength)
            image *= factor
            image += (1 - factor) * neutral[index]
        image += 255 * EIGENVECTORS @ (EIGENVALUES * np.random.normal(scale=self.shift, size=3))
        results['img'] = image
        return results


@TRANSFORMS.register_module()
class RandomSaturationAndExposure(BaseTransform):
    """YOLOv1's colour augmentation, on BGR bytes: each changes by up to ``factor``, either way.

    mmdet's ``PhotoMetricDistortion`` would also shuffle the channels.
    """

    def __init__(self, factor: float = 1.5) -> None:
        self.factor = factor

    def transform(self, results: dict) -> dict:
        gains = (1, *self.factor ** np.random.uniform(-1, 1, 2), 0)
        hsv = cv2.multiply(cv2.cvtColor(results['img'], cv2.COLOR_BGR2HSV_FULL), gains)  # type: ignore[call-overload]
        results['img'] = cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR_FULL)
        return results
