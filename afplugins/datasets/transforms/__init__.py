from afplugins.datasets.transforms.color import RandomLighting, RandomSaturationAndExposure
from afplugins.datasets.transforms.crowds import CrowdsAsObjects
from afplugins.datasets.transforms.densebox_patch import DenseBoxPatch, PackKeypointInputs
from afplugins.datasets.transforms.extreme_inputs import LoadExtremePoints, PackExtremeInputs
from afplugins.datasets.transforms.resize import ResizeToFit, SafeResize
from afplugins.datasets.transforms.saccade_crop import SaccadeCrop
from afplugins.datasets.transforms.window import RandomWindow
