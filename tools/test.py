"""mmdet's own tools/test.py, with afplugins registered."""

from afplugins_cli.mmdet_tools import run_mmdet_tool

if __name__ == '__main__':
    run_mmdet_tool('test')
