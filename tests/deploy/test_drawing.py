import numpy as np
import torch

from afplugins.deploy.drawing import draw_detections, draw_windows
from tests.helpers import objects

BLACK = np.zeros((100, 100, 3), np.uint8)


def test_a_box_is_drawn_where_it_is_even_if_inverted_and_with_any_name():
    found = objects([80, 90, 20, 40])
    del found.extreme_points
    found.scores = torch.ones(1)
    picture = draw_detections(BLACK, found, ['$x_$ 猫\n"'])
    assert picture[75, 20].tolist() == picture[90, 50].tolist() == [180, 119, 31]
    assert not picture[75, 50].any()
    assert not BLACK.any()


def test_extreme_points_have_their_colours():
    found = objects([20, 40, 80, 90])
    found.scores = torch.ones(1)
    picture = draw_detections(BLACK, found, ['a'])
    assert [picture[y, x].tolist() for x, y in ((20, 65), (50, 90), (80, 65))] == [
        [0, 255, 0],
        [255, 255, 0],
        [255, 0, 255],
    ]


def test_windows_may_leave_the_image():
    assert draw_windows(BLACK, torch.tensor([[-50.0, -50, 60, 60]]))[60, 30].any()
