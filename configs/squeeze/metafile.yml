Collections:
- Name: CornerNet-Squeeze
  Paper:
    Title: 'CornerNet-Lite: Efficient Keypoint Based Object Detection'
    URL: https://arxiv.org/abs/1904.08900
  README: configs/squeeze/README.md
Models:
- Name: squeeze_r18_small
  In Collection: CornerNet-Squeeze
  Config: configs/squeeze/squeeze_r18_small.py
  Results:
  - Task: Object Detection
    Dataset: bccd
    Metrics:
      box AP: 47.6
- Name: squeeze_fire-hourglass_500k_coco
  In Collection: CornerNet-Squeeze
  Config: configs/squeeze/squeeze_fire-hourglass_500k_coco.py
