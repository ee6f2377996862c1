from itertools import count
from pathlib import Path
from typing import Any

import mmcv
import mmengine
import numpy as np
from mmdet.apis import DetInferencer
from mmdet.structures import DetDataSample
from mmengine import ConfigDict
from PIL import Image, ImageOps
from torch import nn

from afplugins.datasets.images import IMAGE_SUFFIXES, require_bounded, verify_image
from afplugins.deploy.image_files import find_files, relative_names
from afplugins.engine.safe_loading import only_weights
from afplugins.engine.weight_fit import WeightFit


class Inferencer(DetInferencer):
    """``DetInferencer`` that runs no code from a checkpoint, and takes inputs as people have them.

    Inputs are paths, folders (searched recursively), PIL images, and BGR or grey arrays from 0 to
    255. Saved results mirror the folders and keep each image's suffix; arrays are numbered.
    """

    _names: dict[str, Path]

    def _init_model(self, cfg: ConfigDict, weights: str | None, device: str = 'cpu') -> nn.Module:
        if not cfg:
            raise ValueError("Give a config too: the one inside a checkpoint is code, and could be anyone's.")
        self._numbers = {folder: count() for folder in ('vis', 'preds')}
        with only_weights():
            return super()._init_model(cfg, weights, device)

    def _load_weights_to_model(self, model: nn.Module, checkpoint: dict | None, cfg: ConfigDict | None) -> None:
        with WeightFit.watching(model) as fit:
            super()._load_weights_to_model(model, checkpoint, cfg)
        if checkpoint is not None:
            fit.require_whole('The checkpoint')

    def _init_visualizer(self, cfg: ConfigDict) -> Any:
        visualizer = super()._init_visualizer(cfg)
        classes = [name.replace('$', r'\$') for name in visualizer.dataset_meta['classes']]  # else a formula
        visualizer.dataset_meta = dict(visualizer.dataset_meta, classes=classes)
        return visualizer

    def _inputs_to_list(self, inputs: Any) -> list:
        inputs = inputs if isinstance(inputs, list | tuple) else [inputs]
        paths = [Path(item) for item in inputs if isinstance(item, str | Path)]
        found = {path: find_files(path, IMAGE_SUFFIXES) for path in paths}
        self._names = {str(file): name for file, name in relative_names(found).items()}
        for file in self._names:
            try:
                verify_image(file)
            except ValueError as error:
                raise ValueError(f'{file}: {error}') from error
        return [
            entry
            for item in inputs
            for entry in (map(str, found[Path(item)]) if isinstance(item, str | Path) else [_as_bgr(item)])
        ]

    def _output(self, out_dir: str, folder: str, source: Any, suffix: str) -> Path:
        name = self._names[source] if isinstance(source, str) else f'{next(self._numbers[folder]):08}'
        file = Path(out_dir, folder, f'{name}{suffix}')
        file.parent.mkdir(parents=True, exist_ok=True)
        return file

    def visualize(
        self,
        inputs: list,
        preds: list,
        return_vis: bool = False,
        no_save_vis: bool = False,
        img_out_dir: str = '',
        **options: Any,
    ) -> list[np.ndarray] | None:
        save = bool(img_out_dir) and not no_save_vis
        # The stock method reads files as BGR, but takes arrays for RGB.
        images = [item if isinstance(item, str) else item[..., ::-1] for item in inputs]
        pictures = super().visualize(images, preds, return_vis=return_vis or save, **options)
        for source, picture in zip(inputs, pictures) if save else ():
            mmcv.imwrite(picture[..., ::-1], str(self._output(img_out_dir, 'vis', source, '.jpg')))
        return pictures

    def pred2dict(self, data_sample: DetDataSample, pred_out_dir: str = '') -> dict:
        result = super().pred2dict(data_sample)
        if pred_out_dir:
            mmengine.dump(result, self._output(pred_out_dir, 'preds', data_sample.get('img_path'), '.json'))
        return result


def _as_bgr(image: Image.Image | np.ndarray) -> np.ndarray:
    if isinstance(image, Image.Image):
        require_bounded(*image.size)
        is_deep = image.mode.startswith(('I', 'F'))  # converting these would clip them
        upright = ImageOps.exif_transpose(image)
        image = np.asarray(upright) if is_deep else np.asarray(upright.convert('RGB'))[..., ::-1]
    if image.ndim == 2 or image.shape[2:] == (1,):
        image = np.dstack([image] * 3)
    if image.shape[2:] != (3,) or image.size == 0:
        raise ValueError(f'An array must be (H, W) grey or (H, W, 3) in BGR order, not {image.shape}.')
    require_bounded(*image.shape[1::-1])
    if image.dtype != np.uint8 and not (image.min() >= 0 and 1 < image.max() <= 255):
        raise ValueError(f'An array must run from 0 to 255, but this runs from {image.min()} to {image.max()}.')
    return np.ascontiguousarray(image if image.dtype == np.uint8 else image.round(), np.uint8)
