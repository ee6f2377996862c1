Collections:
- Name: ATSS
  Paper:
    Title: Bridging the Gap Between Anchor-based and Anchor-free Detection via Adaptive Training Sample Selection
    URL: https://arxiv.org/abs/1912.02424
  README: configs/atss/README.md
Models:
- Name: atss_r18_fpn_small
  In Collection: ATSS
  Config: configs/atss/atss_r18_fpn_small.py
  Results:
  - Task: Object Detection
    Dataset: bccd
    Metrics:
      box AP: 59.0
- Name: atss_r50-caffe_fpn_ms-3x_coco
  In Collection: ATSS
  Config: configs/atss/atss_r50-caffe_fpn_ms-3x_coco.py
