from afplugins.models.layers.selectors import ConvSelector, ScoreAwareSelector
