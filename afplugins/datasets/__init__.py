from afplugins.datasets.coco import CocoByNameDataset
