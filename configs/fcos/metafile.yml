Collections:
- Name: FCOS
  Paper:
    Title: 'FCOS: Fully Convolutional One-Stage Object Detection'
    URL: https://arxiv.org/abs/1904.01355
  README: configs/fcos/README.md
Models:
- Name: fcos_r18_fpn_small
  In Collection: FCOS
  Config: configs/fcos/fcos_r18_fpn_small.py
  Results:
  - Task: Object Detection
    Dataset: bccd
    Metrics:
      box AP: 58.4
- Name: fcos_r50-caffe_fpn_ms-3x_coco
  In Collection: FCOS
  Config: configs/fcos/fcos_r50-caffe_fpn_ms-3x_coco.py
- Name: fcos-rpn_r50-caffe_fpn_1x_coco
  In Collection: FCOS
  Config: configs/fcos/fcos-rpn_r50-caffe_fpn_1x_coco.py
- Name: fcos_r50-caffe_fpn_ms-3x_centerness-on-cls_coco
  In Collection: FCOS
  Config: configs/fcos/fcos_r50-caffe_fpn_ms-3x_centerness-on-cls_coco.py
