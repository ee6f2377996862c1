Collections:
- Name: DenseBox
  Paper:
    Title: 'DenseBox: Unifying Landmark Localization with End to End Object Detection'
    URL: https://arxiv.org/abs/1509.04874
  README: configs/densebox/README.md
Models:
- Name: densebox_r18_small
  In Collection: DenseBox
  Config: configs/densebox/densebox_r18_small.py
  Results:
  - Task: Object Detection
    Dataset: bccd
    Metrics:
      box AP: 54.0
- Name: densebox_vgg19_300k_coco
  In Collection: DenseBox
  Config: configs/densebox/densebox_vgg19_300k_coco.py
- Name: densebox_vgg19_300k_landmarks_coco-person
  In Collection: DenseBox
  Config: configs/densebox/densebox_vgg19_300k_landmarks_coco-person.py
