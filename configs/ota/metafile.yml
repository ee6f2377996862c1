Collections:
- Name: OTA
  Paper:
    Title: 'OTA: Optimal Transport Assignment for Object Detection'
    URL: https://arxiv.org/abs/2103.14259
  README: configs/ota/README.md
Models:
- Name: ota_r18_fpn_small
  In Collection: OTA
  Config: configs/ota/ota_r18_fpn_small.py
  Results:
  - Task: Object Detection
    Dataset: bccd
    Metrics:
      box AP: 55.0
- Name: ota_r50-caffe_fpn_1x_coco
  In Collection: OTA
  Config: configs/ota/ota_r50-caffe_fpn_1x_coco.py
