from afplugins.models.dense_heads.atss_pss_head import ATSSPSSHead
from afplugins.models.dense_heads.corner_pair_head import CornerPairHead
from afplugins.models.dense_heads.extreme_head import ExtremeHead
from afplugins.models.dense_heads.fast_pss_head import FastPSSHead
from afplugins.models.dense_heads.narrow_corner_head import NarrowCornerHead
from afplugins.models.dense_heads.nms_free_mixin import Grid, NmsFreeMixin
from afplugins.models.dense_heads.onenet_heads import OneNetCenterHead, OneNetFCOSHead, OneNetRetinaHead
from afplugins.models.dense_heads.pss_head import PSSHead
from afplugins.models.dense_heads.saccade_head import SaccadeHead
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
