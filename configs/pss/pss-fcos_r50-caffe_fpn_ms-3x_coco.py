_base_ = '../fcos/fcos_r50-caffe_fpn_ms-3x_coco.py'

model = dict(bbox_head=dict(type='PSSHead'), test_cfg=dict(_delete_=True, max_per_img=100))
