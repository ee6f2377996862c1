Collections:
- Name: YOLOX
  Paper:
    Title: 'YOLOX: Exceeding YOLO Series in 2021'
    URL: https://arxiv.org/abs/2107.08430
  README: configs/yolox/README.md
Models:
- Name: yolox_r18_fpn_small
  In Collection: YOLOX
  Config: configs/retrofit/yolox_r18_fpn_small.py
  Results:
  - Task: Object Detection
    Dataset: bccd
    Metrics:
      box AP: 52.3
- Name: yolox-darknet_r18_small
  In Collection: YOLOX
  Config: configs/yolox/yolox-darknet_r18_small.py
  Results:
  - Task: Object Detection
    Dataset: bccd
    Metrics:
      box AP: 52.4
- Name: yolox-e2e_r18_small
  In Collection: YOLOX
  Config: configs/yolox/yolox-e2e_r18_small.py
  Results:
  - Task: Object Detection
    Dataset: bccd
    Metrics:
      box AP: 53.5
- Name: yolox_s_300e_coco
  In Collection: YOLOX
  Config: configs/yolox/yolox_s_300e_coco.py
- Name: yolox-darknet53_1-coupled_300e_coco
  In Collection: YOLOX
  Config: configs/yolox/yolox-darknet53_1-coupled_300e_coco.py
- Name: yolox-darknet53_2-decoupled_300e_coco
  In Collection: YOLOX
  Config: configs/yolox/yolox-darknet53_2-decoupled_300e_coco.py
- Name: yolox-darknet53_3-mosaic_300e_coco
  In Collection: YOLOX
  Config: configs/yolox/yolox-darknet53_3-mosaic_300e_coco.py
- Name: yolox-darknet53_4-anchor-free_300e_coco
  In Collection: YOLOX
  Config: configs/yolox/yolox-darknet53_4-anchor-free_300e_coco.py
- Name: yolox-darknet53_5-3x3_300e_coco
  In Collection: YOLOX
  Config: configs/yolox/yolox-darknet53_5-3x3_300e_coco.py
- Name: yolox-darknet53_300e_coco
  In Collection: YOLOX
  Config: configs/yolox/yolox-darknet53_300e_coco.py
- Name: yolox-e2e_darknet53_300e_coco
  In Collection: YOLOX
  Config: configs/yolox/yolox-e2e_darknet53_300e_coco.py
