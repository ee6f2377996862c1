import math

import pytest
import torch
import torch.nn.functional as F
from torch.utils.flop_counter import FlopCounterMode

import afplugins
from afplugins import ops
from afplugins.models.layers.local_tower import LocalTower
from tests.helpers import as_rows, assert_same_rows, batch, meta, objects, pyramid, small_model, tiny_head


def lively_head(**options):
    """With weights, biases and statistics that make a wrong border or level show."""
    options = dict(
        selector=dict(feat_channels=8), stacked_convs=3, scout_channels=8, norm_cfg=dict(type='BN'), **options
    )
    head = tiny_head('FastPSSHead', **options).eval()
    for name, tensor in head.state_dict().items():
        if tensor.is_floating_point():
            tensor.uniform_(0.5, 1.5) if name.endswith(('var', 'scale')) else tensor.normal_(0.03, 0.25)
    return head


def test_patches_equal_windows_of_the_zero_padded_maps():
    maps = pyramid(2, 40, 56, channels=3)
    cells = [
        (index, y, x) for index, level in enumerate(maps) for y in range(level.size(2)) for x in range(level.size(3))
    ]
    locations = torch.stack([torch.randperm(len(cells)) for _ in range(2)])
    patches = ops.cut_patches(maps, locations, radius=2)
    for row, (index, y, x) in enumerate(cells[location] for location in locations.flatten()):
        padded = F.pad(maps[index][row // len(cells)], (2, 2, 2, 2))[:, y : y + 5, x : x + 5]
        assert torch.equal(patches.features[row], padded)
        assert torch.equal(patches.inside[row, 0] == 1, padded[0] != 0)
        assert patches.levels[row] == index


@pytest.mark.parametrize('count', [0, 1, 100, 1000])
@pytest.mark.parametrize(('images', 'height', 'width'), [(1, 32, 32), (3, 200, 328), (2, 8, 500)])
@pytest.mark.parametrize('on_patches', [True, False])
def test_sparse_output_equals_dense_output(count, images, height, width, on_patches):
    head = lively_head(test_cfg=dict(num_locations=count), centerness_on_reg=count == 100, norm_on_bbox=count != 1)
    head.patches_are_cheaper = lambda *_: on_patches
    maps = pyramid(images, height, width)
    with torch.no_grad():
        sparse, dense = head.find(maps), head.candidates(head(maps), head.test_cfg)
    assert sparse.logits.shape == (images, min(count, ops.flatten_levels(maps).size(1)), 3)
    torch.testing.assert_close(sparse, dense, rtol=1e-4, atol=1e-3)


def test_keeping_no_location_detects_nothing():
    model = small_model('pss-fast', **{'model.test_cfg.num_locations': 0}).eval()
    for variant in (model, afplugins.accelerate(model)):
        assert variant.test_step(batch([objects([])]))[0].pred_instances.bboxes.shape == (0, 4)


@pytest.mark.parametrize('count', [1, 30, 70, 300, 1000])
def test_it_takes_the_path_with_fewer_operations(count):
    head, maps, flops = lively_head(test_cfg=dict(num_locations=count)), pyramid(1, 200, 328), []
    for choice in (head.patches_are_cheaper, lambda *_: True, lambda *_: False):
        head.patches_are_cheaper = choice
        with FlopCounterMode(display=False) as counter, torch.no_grad():
            head.find(maps)
        flops.append(counter.get_total_flops())
    assert flops[0] == min(flops[1:])


def test_the_accelerated_model_equals_the_dense_one():
    model = small_model('pss-fast', **{'model.test_cfg.num_locations': 20})
    data = batch([objects([8, 8, 56, 50])] * 2, 256, 320)
    model.bbox_head.conv_reg.bias.data += 2
    with torch.no_grad():
        for _ in range(30):  # so that the norms have statistics to fold
            model.train()(model.data_preprocessor(data)['inputs'][..., :64, :64])
        outputs = model.eval()(model.data_preprocessor(data)['inputs'])
        expected = model.bbox_head.predict_by_feat(*outputs, batch_img_metas=[meta(256, 320)] * 2)
        for sample, found in zip(afplugins.accelerate(model, 'float32').test_step(data), expected):
            assert len(found) == 60
            assert_same_rows(as_rows(sample.pred_instances), as_rows(found), atol=1e-2)


def test_training_normalises_over_all_levels_together():
    tower, maps = LocalTower(8, 4, 1, dict(type='BN')).train(), pyramid(2)
    raw = ops.flatten_levels([tower[0].conv(level) for level in maps])
    expected = ((raw - raw.mean((0, 1))) / (raw.var((0, 1), unbiased=False) + 1e-5).sqrt()).relu()
    torch.testing.assert_close(ops.flatten_levels(tower(maps)), expected, atol=1e-4, rtol=0)


def test_a_norm_that_reads_the_whole_map_is_refused():
    with pytest.raises(ValueError, match='BN'):
        tiny_head('FastPSSHead')


def test_the_scout_is_at_rest_where_it_equals_the_towers_best_score():
    head = lively_head().train()
    logits, boxes, centerness, guesses, selections = head(pyramid(1))
    best = [(c.amax(1, keepdim=True).sigmoid() * f.sigmoid()).detach() for c, f in zip(logits, centerness)]
    for shift, sign in ((0, 0), (1, 1), (-1, -1)):
        guesses = [(level.logit() + shift).requires_grad_() for level in best]
        losses = head.loss_by_feat(logits, boxes, centerness, guesses, selections, [objects([])], [meta(96, 128)])
        gradient = torch.autograd.grad(losses['loss_scout'], guesses[0])[0]
        assert gradient.sum().round(decimals=4).sign() == sign


def test_the_scouts_loss_on_a_worked_example():
    head = small_model('pss-fast').bbox_head
    outputs = [[torch.zeros_like(level) for level in pyramid(1, 32, 32, width)] for width in (3, 4, 1, 1, 1)]
    # Each location's best score is 0.25, and the scout's guess 0.5.
    loss = head.loss_by_feat(*outputs, [objects([4, 4, 28, 28])], [meta(32, 32)])['loss_scout']
    assert loss.item() == pytest.approx(0.1 * math.log(2) / 0.25)
