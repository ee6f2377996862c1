"""Show how far a detector depends on NMS."""

from afplugins.analysis.report import analyze
