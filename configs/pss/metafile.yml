Collections:
- Name: PSS
  Paper:
    Title: Object Detection Made Simpler by Eliminating Heuristic NMS
    URL: https://arxiv.org/abs/2101.11782
  README: configs/pss/README.md
Models:
- Name: pss-atss_r18_fpn_small
  In Collection: PSS
  Config: configs/pss/pss-atss_r18_fpn_small.py
  Results:
  - Task: Object Detection
    Dataset: bccd
    Metrics:
      box AP: 59.0
- Name: pss-fcos_r18_fpn_small
  In Collection: PSS
  Config: configs/pss/pss-fcos_r18_fpn_small.py
  Results:
  - Task: Object Detection
    Dataset: bccd
    Metrics:
      box AP: 57.9
- Name: pss-atss_r101-caffe_fpn_ms-3x_coco
  In Collection: PSS
  Config: configs/pss/pss-atss_r101-caffe_fpn_ms-3x_coco.py
- Name: pss-atss_r50-caffe_fpn_ms-1x_coco
  In Collection: PSS
  Config: configs/pss/pss-atss_r50-caffe_fpn_ms-1x_coco.py
- Name: pss-atss_r50-caffe_fpn_ms-3x_coco
  In Collection: PSS
  Config: configs/pss/pss-atss_r50-caffe_fpn_ms-3x_coco.py
- Name: pss-atss_r50-caffe_fpn_ms-two-step_coco
  In Collection: PSS
  Config: configs/pss/pss-atss_r50-caffe_fpn_ms-two-step_coco.py
- Name: pss-atss_res2net101-dcn_fpn_ms-2x_coco
  In Collection: PSS
  Config: configs/pss/pss-atss_res2net101-dcn_fpn_ms-2x_coco.py
- Name: pss-atss_x101-32x4d-dcn_fpn_ms-2x_coco
  In Collection: PSS
  Config: configs/pss/pss-atss_x101-32x4d-dcn_fpn_ms-2x_coco.py
- Name: pss-fcos_r101-caffe_fpn_ms-3x_coco
  In Collection: PSS
  Config: configs/pss/pss-fcos_r101-caffe_fpn_ms-3x_coco.py
- Name: pss-fcos_r50-caffe_fpn_ms-1x_coco
  In Collection: PSS
  Config: configs/pss/pss-fcos_r50-caffe_fpn_ms-1x_coco.py
- Name: pss-fcos_r50-caffe_fpn_ms-3x_coco
  In Collection: PSS
  Config: configs/pss/pss-fcos_r50-caffe_fpn_ms-3x_coco.py
- Name: pss-fcos_r50-caffe_fpn_ms-two-step_coco
  In Collection: PSS
  Config: configs/pss/pss-fcos_r50-caffe_fpn_ms-two-step_coco.py
- Name: pss-fcos_res2net101-dcn_fpn_ms-2x_coco
  In Collection: PSS
  Config: configs/pss/pss-fcos_res2net101-dcn_fpn_ms-2x_coco.py
- Name: pss-fcos_x101-32x4d-dcn_fpn_ms-2x_coco
  In Collection: PSS
  Config: configs/pss/pss-fcos_x101-32x4d-dcn_fpn_ms-2x_coco.py
- Name: pss-fast_r18_fpn_small
  In Collection: PSS
  Config: configs/pss/pss-fast_r18_fpn_small.py
  Results:
  - Task: Object Detection
    Dataset: bccd
    Metrics:
      box AP: 57.0
- Name: pss-fast_r50-caffe_fpn_ms-3x_coco
  In Collection: PSS
  Config: configs/pss/pss-fast_r50-caffe_fpn_ms-3x_coco.py
