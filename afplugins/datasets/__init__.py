from afplugins.datasets.coco import CocoByNameDataset
from afplugins.datasets.extreme_dataset import ExtremePointDataset
from afplugins.datasets.transforms import *  # noqa: F403
