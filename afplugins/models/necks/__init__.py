from afplugins.models.necks.onenet_neck import OneNetNeck
from afplugins.models.necks.pick_level import PickLevel
from afplugins.models.necks.upsample_concat import UpsampleConcat
from afplugins.models.necks.yolox_darknet_neck import YOLOXDarknetNeck
