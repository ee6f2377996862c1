"""The mathematics, as functions on tensors.

Axes: B images, C classes, H and W of a map, P locations of all levels, G padded objects, K kept.
Boxes are xyxy.
"""

from afplugins.ops.aggregation import aggregate_edges
from afplugins.ops.cells import decode_from_cells, encode_in_cells, one_object_a_cell
from afplugins.ops.chunks import sum_in_chunks
from afplugins.ops.corner_grouping import corner_decode, pull_and_push
from afplugins.ops.costs import class_rows, focal_cost, l1_cost, pairwise_iou, quality
from afplugins.ops.deformable import deformable_columns
from afplugins.ops.duplicates import redundancy
from afplugins.ops.extreme_geometry import (
    extreme_points_to_boxes,
    flip_extreme_points,
    octagons,
    side_midpoints,
)
from afplugins.ops.extreme_grouping import extreme_decode
from afplugins.ops.focal import background_focal, focal_correction, focal_loss
from afplugins.ops.ghosts import suppress_ghosts
from afplugins.ops.heatmaps import exact_gaussian_radius, gaussian_heatmaps, legacy_gaussian_radius
from afplugins.ops.matching import argmin_match, cheapest_owners, optimal_match, require_no_nan, with_matches
from afplugins.ops.mining import dilate, mine_negatives
from afplugins.ops.patches import cut_patches
from afplugins.ops.peaks import read_at, refine, top_peaks
from afplugins.ops.pooling import directional_max
from afplugins.ops.pyramid import best_scores, dominance_cues, flatten_levels, join_levels, peak_cues
from afplugins.ops.ranking import at_most, rank_loss, rows_at, top_detections
from afplugins.ops.regions import box_centers, first_true, inside_boxes, near_centers, touching_cores
from afplugins.ops.saccades import attention_locations, attention_targets, box_locations, suppress_locations
from afplugins.ops.transport import dynamic_k, transport_owners
from afplugins.ops.triplets import central_region_scores, merge_picked_boxes
from afplugins.ops.windows import Windows
from afplugins.ops.winograd import winograd_bands, winograd_kernel
