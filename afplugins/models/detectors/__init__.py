from afplugins.models.detectors.extremenet import ExtremeNet
from afplugins.models.detectors.keypoint_tta import KeypointTTAModel
