"""mmdet's own tools/train.py, with afplugins registered."""

from afplugins_cli.mmdet_tools import run_mmdet_tool

if __name__ == '__main__':
    run_mmdet_tool('train')
