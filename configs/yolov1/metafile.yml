Collections:
- Name: YOLOv1
  Paper:
    Title: 'You Only Look Once: Unified, Real-Time Object Detection'
    URL: https://arxiv.org/abs/1506.02640
  README: configs/yolov1/README.md
Models:
- Name: yolov1_r18_small
  In Collection: YOLOv1
  Config: configs/yolov1/yolov1_r18_small.py
  Results:
  - Task: Object Detection
    Dataset: bccd
    Metrics:
      box AP: 42.5
- Name: yolov1_135e_voc0712
  In Collection: YOLOv1
  Config: configs/yolov1/yolov1_135e_voc0712.py
- Name: yolov1-tiny_135e_voc0712
  In Collection: YOLOv1
  Config: configs/yolov1/yolov1-tiny_135e_voc0712.py
