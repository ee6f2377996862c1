from afplugins.models.losses.rank_loss import RankLoss
