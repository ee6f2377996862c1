"""The models that the commands know by name."""

from typing import NamedTuple


class Model(NamedTuple):
    summary: str
    small: str  # paths within configs/
    paper: str


MODELS = {
    'pss-fcos': Model(
        'FCOS with a positive sample selector; no NMS',
        'pss/pss-fcos_r18_fpn_small.py',
        'pss/pss-fcos_r50-caffe_fpn_ms-3x_coco.py',
    ),
    'pss-atss': Model(
        'ATSS with a positive sample selector; no NMS',
        'pss/pss-atss_r18_fpn_small.py',
        'pss/pss-atss_r50-caffe_fpn_ms-3x_coco.py',
    ),
    'fcos': Model(
        "mmdet's FCOS, with NMS", 'fcos/fcos_r18_fpn_small.py', 'fcos/fcos_r50-caffe_fpn_ms-3x_coco.py'
    ),
    'atss': Model(
        "mmdet's ATSS, with NMS", 'atss/atss_r18_fpn_small.py', 'atss/atss_r50-caffe_fpn_ms-3x_coco.py'
    ),
}
