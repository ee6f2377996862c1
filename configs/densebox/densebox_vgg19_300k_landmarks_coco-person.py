"""People, with COCO's 17 keypoints as landmarks, and the refine branch."""

_base_ = 'densebox_vgg19_300k_coco.py'

model = dict(bbox_head=dict(num_classes=1, num_landmarks=17))

patch = dict(type='DenseBoxPatch', num_landmarks=17, flip_pairs=[(left, left + 1) for left in range(1, 17, 2)])
train_pipeline = [dict(type='LoadImageFromFile'), patch, dict(type='PackKeypointInputs')]
people = dict(classes=('person',))
train_dataloader = dict(
    dataset=dict(ann_file='annotations/person_keypoints_train2017.json', metainfo=people, pipeline=train_pipeline)
)
val_dataloader = dict(dataset=dict(metainfo=people))
test_dataloader = val_dataloader
