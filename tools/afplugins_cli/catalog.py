"""The models that the commands know by name."""

from typing import Literal, NamedTuple


class Model(NamedTuple):
    summary: str
    small: str  # paths within configs/
    paper: str
    nms_free: bool = False
    stock: bool = False  # built of mmdet's own components
    images_to_see: int = 4500  # by the small model, in a whole run
    needs_outlines: bool = False
    limits: tuple[str, ...] = ()  # what in test_cfg, beside max_per_img, caps the objects found in an image
    paper_data: Literal['plain', 'mosaics', 'voc'] = 'plain'  # how the paper config holds its data sets


MODELS = {
    'pss-fcos': Model(
        'FCOS with a positive sample selector',
        'pss/pss-fcos_r18_fpn_small.py',
        'pss/pss-fcos_r50-caffe_fpn_ms-3x_coco.py',
        nms_free=True,
    ),
    'pss-atss': Model(
        'ATSS with a positive sample selector',
        'pss/pss-atss_r18_fpn_small.py',
        'pss/pss-atss_r50-caffe_fpn_ms-3x_coco.py',
        nms_free=True,
    ),
    'pss-fast': Model(
        'PSS that selects first and runs its towers only there',
        'pss/pss-fast_r18_fpn_small.py',
        'pss/pss-fast_r50-caffe_fpn_ms-3x_coco.py',
        nms_free=True,
    ),
    'onenet-fcos': Model(
        "OneNet on FCOS's network: one location an object",
        'onenet/onenet-fcos_r18_fpn_small.py',
        'onenet/onenet-fcos_r50_fpn_270k_coco.py',
        nms_free=True,
    ),
    'onenet-retina': Model(
        "OneNet on RetinaNet's anchors",
        'onenet/onenet-retina_r18_fpn_gn_small.py',
        'onenet/onenet-retina_r50_fpn_270k_coco.py',
        nms_free=True,
    ),
    'onenet-center': Model(
        "OneNet on CenterNet's single map",
        'onenet/onenet-center_r18_small.py',
        'onenet/onenet-center_r18_270k_coco.py',
        nms_free=True,
        images_to_see=6000,
    ),
    'fcos': Model(
        "mmdet's FCOS, with NMS", 'fcos/fcos_r18_fpn_small.py', 'fcos/fcos_r50-caffe_fpn_ms-3x_coco.py', stock=True
    ),
    'atss': Model(
        "mmdet's ATSS, with NMS", 'atss/atss_r18_fpn_small.py', 'atss/atss_r50-caffe_fpn_ms-3x_coco.py', stock=True
    ),
    'extremenet': Model(
        'ExtremeNet: boxes and octagons from extreme points',
        'extremenet/extremenet_r18_small.py',
        'extremenet/extremenet_hourglass104_250k_coco.py',
        images_to_see=6000,
        needs_outlines=True,
        limits=('k',),
    ),
    'saccade': Model(
        'CornerNet-Saccade: glances, then zooms in',
        'saccade/saccade_r18_small.py',
        'saccade/saccade_hourglass54_500k_coco.py',
        images_to_see=14_400,  # each is one crop
    ),
    'squeeze': Model(
        'CornerNet-Squeeze: light corner pairs',
        'squeeze/squeeze_r18_small.py',
        'squeeze/squeeze_fire-hourglass_500k_coco.py',
        images_to_see=6000,
        limits=('k',),
    ),
    'triplet': Model(
        'CenterNet (Keypoint Triplets): corner pairs confirmed by a centre',
        'triplet/triplet_r18_small.py',
        'triplet/triplet_hourglass104_480k_coco.py',
        images_to_see=6000,
        limits=('k',),
    ),
    'cornernet': Model(
        "mmdet's CornerNet",
        'cornernet/cornernet_r18_small.py',
        'cornernet/cornernet_hourglass104_210e_coco.py',
        stock=True,
        images_to_see=6000,
        limits=('corner_topk',),
    ),
    'centernet': Model(
        "mmdet's CenterNet: objects as points",
        'centernet/centernet_r18_small.py',
        'centernet/centernet_r18-dcnv2_140e_coco.py',
        stock=True,
        images_to_see=6000,
        limits=('topk',),
    ),
    'yolov1': Model(
        'YOLOv1: one grid of raw boxes and classes',
        'yolov1/yolov1_r18_small.py',
        'yolov1/yolov1_135e_voc0712.py',
        paper_data='voc',
    ),
    'densebox': Model(
        'DenseBox: objects of one height, on an image pyramid',
        'densebox/densebox_r18_small.py',
        'densebox/densebox_vgg19_300k_coco.py',
        images_to_see=24_000,
    ),
    'fsaf-joint': Model(
        "FSAF's anchor-free branch beside RetinaNet's anchors",
        'fsaf/fsaf-joint_r18_fpn_small.py',
        'fsaf/fsaf-joint_r50_fpn_1x_coco.py',
    ),
    'yolox-darknet': Model(
        "YOLOX on YOLOv3's network",
        'yolox/yolox-darknet_r18_small.py',
        'yolox/yolox-darknet53_300e_coco.py',
        paper_data='mosaics',
    ),
    'yolox-e2e': Model(
        'YOLOX-DarkNet53 with a selector',
        'yolox/yolox-e2e_r18_small.py',
        'yolox/yolox-e2e_darknet53_300e_coco.py',
        nms_free=True,
        paper_data='mosaics',
    ),
    'ota': Model(
        'FCOS with labels by optimal transport',
        'ota/ota_r18_fpn_small.py',
        'ota/ota_r50-caffe_fpn_1x_coco.py',
    ),
    'yolox': Model(
        "mmdet's YOLOX",
        'retrofit/yolox_r18_fpn_small.py',
        'yolox/yolox_s_300e_coco.py',
        stock=True,
        paper_data='mosaics',
    ),
    'fsaf': Model(
        "mmdet's FSAF: the anchor-free branch alone",
        'retrofit/fsaf_r18_fpn_small.py',
        'fsaf/fsaf_r50_fpn_1x_coco.py',
        stock=True,
    ),
    'reppoints': Model(
        "mmdet's RepPoints",
        'retrofit/reppoints_r18_fpn_small.py',
        'reppoints/reppoints_r50_fpn-gn_1x_coco.py',
        stock=True,
    ),
}
