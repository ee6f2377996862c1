from afplugins.models.dense_heads.atss_pss_head import ATSSPSSHead
from afplugins.models.dense_heads.extreme_head import ExtremeHead
from afplugins.models.dense_heads.pss_head import PSSHead
from afplugins.models.dense_heads.selector_mixin import SelectorMixin
