from afplugins.models.layers.edge_aggregation import EdgeAggregation
from afplugins.models.layers.selectors import ConvSelector, PeakSelector, PerLevelSelector, ScoreAwareSelector
