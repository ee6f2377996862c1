from afplugins.models.task_modules.center_cell_assigner import BestAnchorAssigner, CenterCellAssigner
from afplugins.models.task_modules.dense_decode import (
    Candidates,
    Detections,
    best_detections,
    count_before_nms,
    decode_candidates,
    decode_with_nms,
)
from afplugins.models.task_modules.grid import Grid, Levels
from afplugins.models.task_modules.lean_sim_ota_assigner import LeanSimOTAAssigner
from afplugins.models.task_modules.level_selection import LevelSelector
from afplugins.models.task_modules.match_costs import QualityCost
from afplugins.models.task_modules.one_to_one_assigner import OneToOneAssigner
from afplugins.models.task_modules.ota_assigner import OTAAssigner
from afplugins.models.task_modules.padded_objects import PaddedObjects
