Collections:
- Name: Bases for retrofit
  README: configs/retrofit/README.md
Models:
- Name: gfl_r18_fpn_small
  In Collection: Bases for retrofit
  Config: configs/retrofit/gfl_r18_fpn_small.py
- Name: rtmdet_r18_fpn_small
  In Collection: Bases for retrofit
  Config: configs/retrofit/rtmdet_r18_fpn_small.py
- Name: vfnet_r18_fpn_small
  In Collection: Bases for retrofit
  Config: configs/retrofit/vfnet_r18_fpn_small.py
