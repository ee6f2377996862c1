Collections:
- Name: CornerNet-Saccade
  Paper:
    Title: 'CornerNet-Lite: Efficient Keypoint Based Object Detection'
    URL: https://arxiv.org/abs/1904.08900
  README: configs/saccade/README.md
Models:
- Name: saccade_r18_small
  In Collection: CornerNet-Saccade
  Config: configs/saccade/saccade_r18_small.py
  Results:
  - Task: Object Detection
    Dataset: bccd
    Metrics:
      box AP: 44.5
- Name: saccade_hourglass54_500k_coco
  In Collection: CornerNet-Saccade
  Config: configs/saccade/saccade_hourglass54_500k_coco.py
