_base_ = 'triplet_hourglass104_480k_coco.py'

model = dict(backbone=dict(type='KeypointHourglassNet', num_stacks=1), bbox_head=dict(num_stacks=1))
