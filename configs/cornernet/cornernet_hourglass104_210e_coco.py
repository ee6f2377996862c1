_base_ = ['mmdet::cornernet/cornernet_hourglass104_8xb6-210e-mstest_coco.py', '../_base_/plugin.py']

# Classes by name, whatever their order in the files.
_base_.train_dataloader.dataset.type = 'CocoByNameDataset'
_base_.val_dataloader.dataset.type = _base_.test_dataloader.dataset.type = 'CocoByNameDataset'
_base_.val_evaluator.type = _base_.test_evaluator.type = 'CocoByNameMetric'
