from afplugins.models.dense_heads.atss_pss_head import ATSSPSSHead
from afplugins.models.dense_heads.corner_pair_head import CornerPairHead
from afplugins.models.dense_heads.extreme_head import ExtremeHead
from afplugins.models.dense_heads.narrow_corner_head import NarrowCornerHead
from afplugins.models.dense_heads.pss_head import PSSHead
from afplugins.models.dense_heads.saccade_head import SaccadeHead
from afplugins.models.dense_heads.selector_mixin import SelectorMixin
from afplugins.models.dense_heads.triplet_head import TripletHead
