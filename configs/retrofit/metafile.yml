Collections:
  - Name: Bases for retrofit
    README: configs/retrofit/README.md

Models:
  - Name: fsaf_r18_fpn_small
    In Collection: Bases for retrofit
    Config: configs/retrofit/fsaf_r18_fpn_small.py
  - Name: gfl_r18_fpn_small
    In Collection: Bases for retrofit
    Config: configs/retrofit/gfl_r18_fpn_small.py
  - Name: reppoints_r18_fpn_small
    In Collection: Bases for retrofit
    Config: configs/retrofit/reppoints_r18_fpn_small.py
  - Name: rtmdet_r18_fpn_small
    In Collection: Bases for retrofit
    Config: configs/retrofit/rtmdet_r18_fpn_small.py
  - Name: vfnet_r18_fpn_small
    In Collection: Bases for retrofit
    Config: configs/retrofit/vfnet_r18_fpn_small.py
  - Name: yolox_r18_fpn_small
    In Collection: Bases for retrofit
    Config: configs/retrofit/yolox_r18_fpn_small.py
