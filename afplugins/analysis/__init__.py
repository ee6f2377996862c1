"""Show how far a detector depends on NMS."""

from afplugins.analysis.both_ways import WITH, WITHOUT
from afplugins.analysis.report import analyze
