Collections:
- Name: CenterNet
  Paper:
    Title: Objects as Points
    URL: https://arxiv.org/abs/1904.07850
  README: configs/centernet/README.md
Models:
- Name: centernet_r18_small
  In Collection: CenterNet
  Config: configs/centernet/centernet_r18_small.py
  Results:
  - Task: Object Detection
    Dataset: bccd
    Metrics:
      box AP: 51.9
- Name: centernet_r18-dcnv2_140e_coco
  In Collection: CenterNet
  Config: configs/centernet/centernet_r18-dcnv2_140e_coco.py
