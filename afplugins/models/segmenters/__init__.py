"""Segmenters turn a data sample's predicted extreme points into (N, H, W) boolean masks."""

from afplugins.models.segmenters.octagon import OctagonSegmenter
from afplugins.models.segmenters.prompted import PromptedSegmenter
