import json
import zlib
from pathlib import Path

import numpy as np
import torch
from click.testing import CliRunner
from mmdet.models.task_modules import MlvlPointGenerator
from mmdet.registry import METRICS, MODELS
from mmdet.structures import DetDataSample
from mmengine import Config, ConfigDict
from mmengine.structures import InstanceData
from torch.utils._python_dispatch import TorchDispatchMode

import afplugins
from afplugins import ops
from afplugins.datasets.folder import DataFolder
from afplugins.models import PaddedObjects
from afplugins.models.task_modules.keypoint_targets import KeypointTargets
from afplugins_cli import catalog
from afplugins_cli.config_writer import write_config
from afplugins_cli.main import main

STRIDES = [8, 16, 32, 64, 128]
NMS_FREE = [name for name, model in catalog.MODELS.items() if model.nms_free]


def random_boxes(count, side=100):
    corner = torch.rand(count, 2) * side * 0.6
    return torch.cat([corner, corner + side * (0.1 + 0.3 * torch.rand(count, 2))], dim=1)


def objects(boxes, labels=None):
    boxes = torch.as_tensor(boxes, dtype=torch.float32).view(-1, 4)
    labels = torch.zeros(len(boxes)) if labels is None else torch.as_tensor(labels)
    return InstanceData(bboxes=boxes, labels=labels.long(), extreme_points=ops.side_midpoints(boxes))


def meta(height, width, scale_factor=(1.0, 1.0), **changes):
    shape, original = (height, width), (round(height / scale_factor[1]), round(width / scale_factor[0]))
    shapes = dict(img_shape=shape, ori_shape=original, pad_shape=shape, batch_input_shape=shape)
    return {**shapes, 'scale_factor': scale_factor, **changes}


def batch(gts, height=96, width=128):
    """What a data loader hands to `train_step` and `test_step`."""
    border = (0, height, 0, width)
    return dict(
        inputs=[torch.randint(256, (3, height, width), dtype=torch.uint8) for _ in gts],
        data_samples=[DetDataSample(gt_instances=gt, metainfo=meta(height, width, border=border)) for gt in gts],
    )


def small_config(name, num_classes=3, **changes):
    """A small model's config, by its name or its path, with nothing to download."""
    cfg = Config.fromfile(afplugins.config_path(catalog.MODELS[name].small if name in catalog.MODELS else name))
    cfg.merge_from_dict({'model.backbone.init_cfg': None, 'model.bbox_head.num_classes': num_classes, **changes})
    return cfg


def small_model(name, num_classes=3, narrowed=False, **changes):
    cfg = small_config(name, num_classes, **changes)
    if narrowed:
        narrow(cfg)
    model = MODELS.build(cfg.model)
    model.init_weights()
    model.cfg, model.dataset_meta = cfg, dict(classes=[f'class {label}' for label in range(num_classes)])
    return model


def losses_of(model, data):
    return model(**model.data_preprocessor(data, True), mode='loss')


def tiny_head(kind, num_classes=3, **options):
    """A narrow FCOS or ATSS head, stock or with a selector, on 8-channel maps."""
    cfg = ConfigDict(
        type=kind,
        num_classes=num_classes,
        in_channels=8,
        feat_channels=8,
        stacked_convs=1,
        norm_cfg=dict(type='GN', num_groups=2),
        loss_bbox=dict(type='GIoULoss'),
        loss_cls=dict(type='FocalLoss', use_sigmoid=True),
    )
    if kind.startswith('ATSS'):
        anchors = dict(type='AnchorGenerator', ratios=[1.0], scales=[8], strides=STRIDES)
        train_cfg = dict(assigner=dict(type='ATSSAssigner', topk=9), allowed_border=-1, pos_weight=-1)
        cfg.update(anchor_generator=anchors, train_cfg=train_cfg)
    else:
        cfg.update(strides=STRIDES, center_sampling=True, norm_on_bbox=True)
    if 'PSS' in kind:
        cfg.selector = dict(type='ScoreAwareSelector', feat_channels=8)
    for name, value in options.items():
        cfg[name] = value
    return MODELS.build(cfg)


def pyramid(images, height=96, width=128, channels=8):
    return [torch.randn(images, channels, -(-height // stride), -(-width // stride)) for stride in STRIDES]


def dense_scene(count, num_classes, side):
    """Objects, and a pyramid's logits and boxes; a box is a rough copy of the nearest object's."""
    sizes = [(-(-side // stride),) * 2 for stride in STRIDES]
    priors = torch.cat(MlvlPointGenerator(STRIDES).grid_priors(sizes, device='cpu', with_stride=True))
    boxes = random_boxes(max(count, 1), side)
    nearest = boxes[torch.cdist(priors[:, :2], ops.box_centers(boxes)).argmin(dim=1)]
    rough = nearest + (torch.rand_like(nearest) - 0.5) * (nearest[:, 2:] - nearest[:, :2]).repeat(1, 2) * 0.8
    pred = InstanceData(scores=torch.randn(len(priors), num_classes) - 3, bboxes=rough, priors=priors)
    return pred, objects(boxes[:count], torch.randint(num_classes, (count,)))


def noisy_results(file, count):
    """What an evaluator holds after each image of a COCO file gave `count` rough or wrong boxes; and the classes."""
    content, results = json.loads(Path(file).read_text()), []
    labels = {category['id']: label for label, category in enumerate(content['categories'])}
    for image in content['images']:
        true = [
            (*entry['bbox'], labels[entry['category_id']])
            for entry in content['annotations']
            if entry['image_id'] == image['id']
        ]
        rows = np.array([*true, (0, 0, 9, 9, 0)], float)[np.random.randint(len(true) + 1, size=count)]
        boxes = rows[:, :4] + 0.1 * np.random.randn(count, 4) * np.tile(rows[:, 2:4], 2)
        boxes[:, 2:] += boxes[:, :2]
        guesses = np.where(np.random.rand(count) < 0.6, rows[:, 4], np.random.randint(len(labels), size=count))
        found = dict(
            img_id=image['id'], bboxes=boxes, scores=np.random.rand(count).round(2), labels=guesses.astype(int)
        )
        results.append((dict(img_id=image['id']), found))
    return results, tuple(category['name'] for category in content['categories'])


def metrics_of(kind, file, results, classes, **options):
    metric = METRICS.build(dict(type=kind, ann_file=str(file), **options))
    metric.dataset_meta = dict(classes=classes)
    return metric.compute_metrics(results)


def narrow(cfg, factor=4):
    """Make a small config's ResNet that many times narrower."""
    cfg.model.backbone.base_channels = 64 // factor
    neck = cfg.model.get('neck', {})
    neck = neck[0] if isinstance(neck, list) else neck
    if 'in_channels' in neck:
        neck.in_channels = [width // factor for width in neck.in_channels]
    else:
        cfg.model.bbox_head.in_channels //= factor


def quick_settings(long_side=128):
    """Config text for small images and nothing to download."""
    return f"""
model.update(backbone=dict(init_cfg=None, norm_eval=False, frozen_stages=-1))
for loader in (_base_.train_dataloader, _base_.val_dataloader, _base_.test_dataloader):
  for step in loader.dataset.pipeline:
    for resize in step.get('transforms', [step]):
        if resize['type'] == 'ResizeToFit':
            resize['long_side'] = {long_side}
        elif resize['type'] == 'Resize':
            resize['scale'] = (192, 192)
"""


def quick_config(folder, name, data, epochs=1, extra='', long_side=128):
    """The config that `afplugins new` writes, with `quick_settings`."""
    path = folder / f'{name}.py'
    write_config(path, name, 'small', DataFolder.read(data), epochs)
    path.write_text(f'{path.read_text()}{quick_settings(long_side)}work_dir = {str(folder / "run")!r}\n{extra}\n')
    return path


def invoke(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def quick_cfg(folder, name, data, epochs=1, long_side=128, **changes):
    cfg = Config.fromfile(quick_config(folder, name, data, epochs, long_side=long_side))
    cfg.merge_from_dict(changes)
    return cfg


def as_rows(found):
    return torch.cat([found.bboxes, found.scores[:, None], found.labels[:, None]], dim=1)


class Calls:
    """Unpickling it calls a function."""

    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


def assert_same_rows(actual, expected, atol=1e-4):
    """Equal as sets, since rows with close scores may come in either order."""
    assert actual.shape == expected.shape
    if len(actual):
        distance = torch.cdist(actual.double(), expected.double(), p=torch.inf)
        assert distance.amin(dim=0).max() <= atol
        assert distance.amin(dim=1).max() <= atol


class LargestTensor(TorchDispatchMode):
    """Record the most elements that any operation returns."""

    def __init__(self, dtype=None):
        super().__init__()
        self.dtype, self.numel = dtype, 0

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        result = func(*args, **(kwargs or {}))
        if torch.is_tensor(result) and self.dtype in (None, result.dtype):
            self.numel = max(self.numel, result.numel())
        return result


def extreme_targets(gts, input_shape, shape):
    padded = PaddedObjects.from_instances(gts)
    points = torch.nn.utils.rnn.pad_sequence([gt.extreme_points for gt in gts], batch_first=True)
    points = torch.cat([points, ops.box_centers(padded.boxes)[..., None, :]], dim=-2)
    return KeypointTargets.build(padded, points, input_shape, shape, ops.legacy_gaussian_radius, [6] * 5)


def authors_views(case, stride, flips=(0, 1)):
    """For each view of a golden pipeline, scale 1 first: its scale's index, its flip, its map's shape and its meta."""
    for index, scale in sorted(enumerate(case['scales'].tolist()), key=lambda entry: entry[1] != 1):
        canvas = case[f'input_hw_{index}'].tolist()
        height, width = (int(side * scale) for side in case['image_hw'].tolist())
        top, left = canvas[0] // 2 - height // 2, canvas[1] // 2 - width // 2
        for flip in flips:
            # The authors mirror the whole canvas, and take the image to end where its resized copy does.
            start = canvas[1] - width - left if flip else left
            geometry = dict(border=(top, top + height, start, start + width), ori_shape=(height / scale, width / scale))
            view = meta(*canvas, **geometry, scale_factor=(scale, scale), flip=flip, flip_direction='horizontal')
            yield index, flip, [(side + 1) // stride for side in canvas], view


def assert_same_detections(found, final):
    """`final` has the golden files' rows: box, score, class."""
    assert_same_rows(as_rows(found), final, atol=1e-3)
    torch.testing.assert_close(found.scores, final[:, 4].float().sort(descending=True).values, atol=1e-5, rtol=0)


def seeded_tensor(key, shape, salt):
    """The weights for which the golden networks' outputs were computed."""
    if key.endswith('num_batches_tracked'):
        return torch.tensor(0)
    u = 2 * np.random.RandomState((zlib.crc32(key.encode()) + salt) % 2**32).random_sample(shape) - 1
    if len(shape) == 4:
        return torch.from_numpy(u * np.sqrt(3 / np.prod(shape[1:]))).float()
    offset, scale = {'running_var': (1, 0.2), 'weight': (0.9, 0.2)}.get(key.rsplit('.', 1)[1], (0, 0.1))
    return torch.from_numpy(offset + scale * u).float()
