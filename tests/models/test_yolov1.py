import numpy as np
import pytest
import torch
from mmcv.transforms import Compose
from mmdet.registry import MODELS
from mmengine import Config

import afplugins
from afplugins import ops
from afplugins.datasets import RandomSaturationAndExposure
from afplugins.models import YOLOv1Head
from tests.helpers import as_rows, batch, losses_of, meta, objects, small_model

# On a 100-pixel image with a 2×2 grid: cell 1, the code (0.4, 0.6, 0.4, 0.5), and class 1 of 2.
BOX = [62, 17.5, 78, 42.5]


def outputs_from(classes, confidences, codes):
    """Cell 1 has these numbers, in Darknet's vector. The others have the confidence 0.1 and zeros."""
    blocks = torch.zeros(4, 2), torch.full((4, 2), 0.1), torch.zeros(4, 2, 4)
    for block, values in zip(blocks, (classes, confidences, codes)):
        block[1] = torch.tensor(values)
    head = YOLOv1Head(2, 1, grid_size=2, hidden_channels=(), test_cfg=dict(score_thr=0.01, nms=dict(iou_threshold=0.5)))
    head.predictor.bias.data = torch.cat([block.flatten() for block in blocks])
    return head, head([torch.zeros(1, 1, 6, 6)])


def test_the_five_losses_on_a_worked_example():
    # The second box is (60.5, 17.5, 69.5, 42.5), and shares 7.5 of 17.5 columns with the object.
    head, outputs = outputs_from([0.2, 0.7], [0.3, 0.6], [[0, 0, 0.1, 0.1], [0.3, 0.6, 0.3, 0.5]])
    losses = head.loss_by_feat(*outputs, [objects(BOX, [1])], [meta(100, 100)])
    sums = dict(
        loss_xy=5 * 0.1**2,
        loss_wh=5 * 0.1**2,
        loss_obj=(0.6 - 7.5 / 17.5) ** 2,
        loss_noobj=0.5 * (0.3**2 + 6 * 0.1**2),
        loss_cls=0.2**2 + 0.3**2,
        unmatched=0,
    )
    assert {name: 2 * loss.item() for name, loss in losses.items()} == pytest.approx(sums, rel=1e-4)
    (gradient,) = torch.autograd.grad(losses['loss_obj'], head.predictor.bias)
    assert gradient.nonzero().flatten().tolist() == [8 + 3]  # the IoU is a constant


@pytest.mark.parametrize('nearer', [0, 1])
def test_with_no_overlap_the_nearer_box_is_responsible(nearer):
    codes = [[0.9, 0.6, 0.1, 0.1], [0, 0, 0.1, 0.1]]
    head, outputs = outputs_from([0, 0], [0, 0], codes[:: 1 - 2 * nearer])
    loss = head.loss_by_feat(*outputs, [objects(BOX, [1])], [meta(100, 100)])['loss_xy']
    assert loss.item() == pytest.approx(5 * 0.5**2 / 2)


def test_a_second_object_in_a_cell_a_speck_and_a_box_off_the_image_are_counted():
    head, outputs = outputs_from([0, 0], [0, 0], [[0] * 4] * 2)
    boxes = [BOX, BOX, [10, 10, 10.4, 30], [100, 10, 120, 30]]
    assert head.loss_by_feat(*outputs, [objects(boxes)], [meta(100, 100)])['unmatched'] == 3
    winners = ops.one_object_a_cell(torch.tensor([[1, -1, 1, 2]] * 40), 4)
    assert {tuple(row) for row in winners.tolist()} == {(-1, 0, 3, -1), (-1, 2, 3, -1)}


def test_decoding_on_a_worked_example():
    head, outputs = outputs_from([-0.5, 1.5], [0.8, -0.9], [[0.4, 0.6, -0.4, 0.5], [0.5] * 4])
    (found,) = head.predict_by_feat(*outputs, batch_img_metas=[meta(100, 200)])
    torch.testing.assert_close(as_rows(found), torch.tensor([[124, 17.5, 156, 42.5, 1.2, 1]]))


def test_codes_decode_to_their_boxes_on_an_oblong_grid():
    box = torch.tensor([0.75, 0.4, 0.95, 0.5])
    cell, code = ops.encode_in_cells(box, (3, 5))
    assert cell == 1 * 5 + 4
    torch.testing.assert_close(ops.decode_from_cells(code.expand(1, 15, 1, 4), (3, 5))[0, cell, 0], box)


@pytest.mark.parametrize(('arch', 'convs', 'width'), [('paper', 24, 1024), ('tiny', 8, 256)])
def test_the_networks_end_on_a_7_by_7_map(arch, convs, width):
    with torch.device('meta'):
        network = MODELS.build(dict(type='YOLOv1Net', arch=arch))
        assert network(torch.zeros(1, 3, 448, 448))[0].shape == (1, width, 7, 7)
    assert sum(isinstance(layer, torch.nn.Conv2d) for layer in network.modules()) == convs


def test_the_fully_connected_head_learns_on_a_stock_backbone():
    head = {'model.bbox_head.type': 'YOLOv1Head', 'model.bbox_head.in_channels': 64, 'model.backbone.base_channels': 8}
    model, data = small_model('yolov1', **head).train(), batch([objects([8, 8, 56, 50], [2])] * 2, 64, 96)
    optimizer = torch.optim.Adam(model.parameters(), 2e-4)
    for _ in range(60):
        optimizer.zero_grad()
        model.parse_losses(losses_of(model, data))[0].backward()
        optimizer.step()
    best = model.test_step(data)[0].pred_instances[:1]
    assert best.labels == 2
    assert (best.bboxes - torch.tensor([8, 8, 56, 50])).abs().max() < 4


def test_colour_augmentation_keeps_the_hue():
    image = np.full((2, 2, 3), (60, 80, 120), np.uint8)
    colours = np.array([RandomSaturationAndExposure()(dict(img=image))['img'][0, 0] for _ in range(200)])
    assert (np.diff(colours.astype(int)) > 0).all()
    assert (colours[:, 2].min(), colours[:, 2].max()) == pytest.approx((80, 180), abs=3)


def test_test_time_augmentation_leaves_the_ground_truth_where_it_is():
    cfg = Config.fromfile(afplugins.config_path('yolov1/yolov1_135e_voc0712.py'))
    instances = [dict(bbox=[20, 30, 120, 130], bbox_label=0, ignore_flag=0)]
    image = dict(img=np.zeros((200, 200, 3), np.uint8), ori_shape=(200, 200), instances=instances)
    first, second = Compose(cfg.tta_pipeline[1:])(image)['data_samples']
    assert (first.gt_instances.bboxes.tensor.tolist(), second.flip) == ([[20, 30, 120, 130]], True)
