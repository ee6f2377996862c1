from afplugins.models.losses.lean_focal_loss import LeanFocalLoss
from afplugins.models.losses.rank_loss import RankLoss
