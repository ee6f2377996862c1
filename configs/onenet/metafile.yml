Collections:
- Name: OneNet
  Paper:
    Title: What Makes for End-to-End Object Detection?
    URL: https://arxiv.org/abs/2012.05780
  README: configs/onenet/README.md
Models:
- Name: onenet-center_r18-dcn_small
  In Collection: OneNet
  Config: configs/onenet/onenet-center_r18-dcn_small.py
- Name: onenet-center_r18_small
  In Collection: OneNet
  Config: configs/onenet/onenet-center_r18_small.py
  Results:
  - Task: Object Detection
    Dataset: bccd
    Metrics:
      box AP: 45.9
- Name: onenet-fcos_r18_fpn_small
  In Collection: OneNet
  Config: configs/onenet/onenet-fcos_r18_fpn_small.py
  Results:
  - Task: Object Detection
    Dataset: bccd
    Metrics:
      box AP: 54.0
- Name: onenet-fcos_r18_fpn_small_location-only
  In Collection: OneNet
  Config: configs/onenet/onenet-fcos_r18_fpn_small_location-only.py
- Name: onenet-fcos_r18_fpn_small_one-to-many
  In Collection: OneNet
  Config: configs/onenet/onenet-fcos_r18_fpn_small_one-to-many.py
- Name: onenet-fcos_r18_fpn_small_predefined
  In Collection: OneNet
  Config: configs/onenet/onenet-fcos_r18_fpn_small_predefined.py
- Name: onenet-fcos_r18_fpn_small_predefined-location-only
  In Collection: OneNet
  Config: configs/onenet/onenet-fcos_r18_fpn_small_predefined-location-only.py
- Name: onenet-retina_r18_fpn_small
  In Collection: OneNet
  Config: configs/onenet/onenet-retina_r18_fpn_small.py
- Name: onenet-center_r18-dcn_270k_coco
  In Collection: OneNet
  Config: configs/onenet/onenet-center_r18-dcn_270k_coco.py
- Name: onenet-center_r18_270k_coco
  In Collection: OneNet
  Config: configs/onenet/onenet-center_r18_270k_coco.py
- Name: onenet-center_r50-dcn_270k_coco
  In Collection: OneNet
  Config: configs/onenet/onenet-center_r50-dcn_270k_coco.py
- Name: onenet-center_r50_270k_coco
  In Collection: OneNet
  Config: configs/onenet/onenet-center_r50_270k_coco.py
- Name: onenet-fcos_r50_fpn_270k_coco
  In Collection: OneNet
  Config: configs/onenet/onenet-fcos_r50_fpn_270k_coco.py
- Name: onenet-retina_r50_fpn_270k_coco
  In Collection: OneNet
  Config: configs/onenet/onenet-retina_r50_fpn_270k_coco.py
- Name: onenet-retina_r18_fpn_gn_small
  In Collection: OneNet
  Config: configs/onenet/onenet-retina_r18_fpn_gn_small.py
  Results:
  - Task: Object Detection
    Dataset: bccd
    Metrics:
      box AP: 38.6
