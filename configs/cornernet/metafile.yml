Collections:
- Name: CornerNet
  Paper:
    Title: 'CornerNet: Detecting Objects as Paired Keypoints'
    URL: https://arxiv.org/abs/1808.01244
  README: configs/cornernet/README.md
Models:
- Name: cornernet_r18_small
  In Collection: CornerNet
  Config: configs/cornernet/cornernet_r18_small.py
  Results:
  - Task: Object Detection
    Dataset: bccd
    Metrics:
      box AP: 42.5
- Name: cornernet_hourglass104_210e_coco
  In Collection: CornerNet
  Config: configs/cornernet/cornernet_hourglass104_210e_coco.py
