Collections:
- Name: Keypoint Triplets
  Paper:
    Title: 'CenterNet: Keypoint Triplets for Object Detection'
    URL: https://arxiv.org/abs/1904.08189
  README: configs/triplet/README.md
Models:
- Name: triplet_r18_small
  In Collection: Keypoint Triplets
  Config: configs/triplet/triplet_r18_small.py
  Results:
  - Task: Object Detection
    Dataset: bccd
    Metrics:
      box AP: 49.4
- Name: triplet_hourglass104_480k_coco
  In Collection: Keypoint Triplets
  Config: configs/triplet/triplet_hourglass104_480k_coco.py
- Name: triplet_hourglass104_480k_multi-scale-test_coco
  In Collection: Keypoint Triplets
  Config: configs/triplet/triplet_hourglass104_480k_multi-scale-test_coco.py
- Name: triplet_hourglass52_480k_coco
  In Collection: Keypoint Triplets
  Config: configs/triplet/triplet_hourglass52_480k_coco.py
- Name: triplet_hourglass52_480k_multi-scale-test_coco
  In Collection: Keypoint Triplets
  Config: configs/triplet/triplet_hourglass52_480k_multi-scale-test_coco.py
