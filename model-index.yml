Import:
  - configs/atss/metafile.yml
  - configs/centernet/metafile.yml
  - configs/cornernet/metafile.yml
  - configs/extremenet/metafile.yml
  - configs/fcos/metafile.yml
  - configs/pss/metafile.yml
  - configs/saccade/metafile.yml
  - configs/squeeze/metafile.yml
  - configs/triplet/metafile.yml
