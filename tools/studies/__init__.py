"""Measurements on trained models, and the plots of the docs. Run each as `python tools/study.py NAME`."""
