from afplugins.models.dense_heads.atss_pss_head import ATSSPSSHead
from afplugins.models.dense_heads.corner_pair_head import CornerPairHead
from afplugins.models.dense_heads.densebox_head import DenseBoxHead
from afplugins.models.dense_heads.extreme_head import ExtremeHead
from afplugins.models.dense_heads.fast_pss_head import FastPSSHead
from afplugins.models.dense_heads.joint_fsaf_head import JointFSAFHead
from afplugins.models.dense_heads.narrow_corner_head import NarrowCornerHead
from afplugins.models.dense_heads.nms_free_mixin import NmsFreeMixin
from afplugins.models.dense_heads.onenet_heads import OneNetCenterHead, OneNetFCOSHead, OneNetRetinaHead
from afplugins.models.dense_heads.ota_head import OTAHead
from afplugins.models.dense_heads.pss_head import PSSHead
from afplugins.models.dense_heads.saccade_head import SaccadeHead
from afplugins.models.dense_heads.safe_heads import SafeCenterNetHead, SafeCornerHead
from afplugins.models.dense_heads.selector_adapters import (
    FSAFPSSHead,
    GFLPSSHead,
    RepPointsPSSHead,
    RTMDetPSSHead,
    RTMDetSepBNPSSHead,
    VFNetPSSHead,
    YOLOXPSSHead,
)
from afplugins.models.dense_heads.selector_mixin import BaseOutputs, SelectorMixin
from afplugins.models.dense_heads.triplet_head import TripletHead
from afplugins.models.dense_heads.yolov1_head import ConvYOLOv1Head, YOLOv1Head
from afplugins.models.dense_heads.yolox_anchor_heads import AnchorYOLOXHead, CoupledYOLOXHead
