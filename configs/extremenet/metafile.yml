Collections:
- Name: ExtremeNet
  Paper:
    Title: Bottom-up Object Detection by Grouping Extreme and Center Points
    URL: https://arxiv.org/abs/1901.08043
  README: configs/extremenet/README.md
Models:
- Name: extremenet_r18_small
  In Collection: ExtremeNet
  Config: configs/extremenet/extremenet_r18_small.py
  Results:
  - Task: Object Detection
    Dataset: bccd
    Metrics:
      box AP: 55.7
- Name: extremenet_hourglass104_250k_coco
  In Collection: ExtremeNet
  Config: configs/extremenet/extremenet_hourglass104_250k_coco.py
- Name: extremenet_hourglass104_250k_multi-scale-test_coco
  In Collection: ExtremeNet
  Config: configs/extremenet/extremenet_hourglass104_250k_multi-scale-test_coco.py
