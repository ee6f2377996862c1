"""Readers of the folders that labelling tools export. Each turns a ``Listing`` into ``Labels``, or None."""

from afplugins.datasets.layouts.coco import read_coco_folder
from afplugins.datasets.layouts.listing import Labels, Listing, Picture, own_folder
from afplugins.datasets.layouts.voc import read_voc_folder
from afplugins.datasets.layouts.yolo import read_yolo_folder

READERS = {'COCO': read_coco_folder, 'Pascal VOC': read_voc_folder, 'YOLO': read_yolo_folder}
