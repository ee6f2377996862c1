"""One positive for each object: the cell at its centre, on the level for its size."""

_base_ = 'yolox-darknet53_3-mosaic_300e_coco.py'

del _base_.model.bbox_head.anchors
model = dict(bbox_head=dict(type='YOLOXHead'), train_cfg=dict(assigner=dict(_delete_=True, type='CenterCellAssigner')))
