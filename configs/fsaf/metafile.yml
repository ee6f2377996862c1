Collections:
- Name: FSAF
  Paper:
    Title: Feature Selective Anchor-Free Module for Single-Shot Object Detection
    URL: https://arxiv.org/abs/1903.00621
  README: configs/fsaf/README.md
Models:
- Name: fsaf_r18_fpn_small
  In Collection: FSAF
  Config: configs/retrofit/fsaf_r18_fpn_small.py
  Results:
  - Task: Object Detection
    Dataset: bccd
    Metrics:
      box AP: 55.8
- Name: fsaf-joint_r18_fpn_small
  In Collection: FSAF
  Config: configs/fsaf/fsaf-joint_r18_fpn_small.py
  Results:
  - Task: Object Detection
    Dataset: bccd
    Metrics:
      box AP: 54.3
- Name: fsaf_r50_fpn_1x_coco
  In Collection: FSAF
  Config: configs/fsaf/fsaf_r50_fpn_1x_coco.py
- Name: fsaf-joint_r50_fpn_1x_coco
  In Collection: FSAF
  Config: configs/fsaf/fsaf-joint_r50_fpn_1x_coco.py
- Name: fsaf-joint_r50_fpn_1x_size-rule_coco
  In Collection: FSAF
  Config: configs/fsaf/fsaf-joint_r50_fpn_1x_size-rule_coco.py
