_base_ = ['mmdet::cornernet/cornernet_hourglass104_8xb6-210e-mstest_coco.py', '../_base_/plugin.py']

__import__('afplugins').use_safe_parts(_base_)
auto_scale_lr = dict(enable=False)  # --auto-scale-lr needs the key
