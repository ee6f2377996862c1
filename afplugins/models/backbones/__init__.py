from afplugins.models.backbones.densebox_vgg import DenseBoxVGG
from afplugins.models.backbones.fire_hourglass import FireHourglassNet
from afplugins.models.backbones.hourglass import KeypointHourglassNet
from afplugins.models.backbones.yolov1_net import YOLOv1Net
