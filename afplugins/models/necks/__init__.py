from afplugins.models.necks.onenet_neck import OneNetNeck
from afplugins.models.necks.pick_level import PickLevel
