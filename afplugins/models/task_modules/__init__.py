from afplugins.models.task_modules.match_costs import QualityCost
from afplugins.models.task_modules.nms_free_decode import Candidates, Detections, best_detections, decode_without_nms
from afplugins.models.task_modules.one_to_one_assigner import OneToOneAssigner
from afplugins.models.task_modules.padded_objects import PaddedObjects
