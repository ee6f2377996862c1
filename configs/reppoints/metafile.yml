Collections:
- Name: RepPoints
  Paper:
    Title: 'RepPoints: Point Set Representation for Object Detection'
    URL: https://arxiv.org/abs/1904.11490
  README: configs/reppoints/README.md
Models:
- Name: reppoints_r18_fpn_small
  In Collection: RepPoints
  Config: configs/retrofit/reppoints_r18_fpn_small.py
  Results:
  - Task: Object Detection
    Dataset: bccd
    Metrics:
      box AP: 49.6
- Name: reppoints_r50_fpn-gn_1x_coco
  In Collection: RepPoints
  Config: configs/reppoints/reppoints_r50_fpn-gn_1x_coco.py
