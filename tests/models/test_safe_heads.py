import pytest
import torch
from mmdet.models import CenterNetHead, CornerHead

from tests.helpers import batch, losses_of, objects, small_model


@pytest.mark.parametrize(('name', 'stock'), [('centernet', CenterNetHead), ('cornernet', CornerHead)])
def test_the_loss_is_mmdets(name, stock):
    model, data = small_model(name, narrowed=True).train(), batch([objects([[8, 8, 56, 50], [30, 20, 90, 70]])])
    ours = model.parse_losses(losses_of(model, data))[1]
    model.bbox_head.loss = stock.loss.__get__(model.bbox_head)
    assert ours == model.parse_losses(losses_of(model, data))[1]


def test_centernets_decode_is_mmdets():
    head = small_model('centernet', narrowed=True).bbox_head
    heatmap = (0.3 * torch.randperm(2 * 3 * 24 * 32) / 2000).view(2, 3, 24, 32)  # no ties
    maps = heatmap, 9 * torch.rand(2, 2, 24, 32), torch.rand(2, 2, 24, 32), (95, 128)
    torch.testing.assert_close(head._decode_heatmap(*maps), CenterNetHead._decode_heatmap(head, *maps))
