from afplugins.models.detectors.densebox import DenseBox
from afplugins.models.detectors.extremenet import ExtremeNet
from afplugins.models.detectors.keypoint_detector import KeypointDetector
from afplugins.models.detectors.keypoint_tta import KeypointTTAModel
from afplugins.models.detectors.saccade import CornerNetSaccade
