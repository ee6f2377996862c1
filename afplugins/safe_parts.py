from typing import Any

REPLACEMENTS = {
    'CocoDataset': 'CocoByNameDataset',
    'CocoMetric': 'CocoByNameMetric',
    'Resize': 'SafeResize',
    'CenterNetHead': 'SafeCenterNetHead',
    'CornerHead': 'SafeCornerHead',
}


def use_safe_parts(cfg: Any) -> None:
    """In a config's ``_base_``, put our subclass for each of mmdet's parts above, wherever it stands."""
    if isinstance(cfg, dict):
        if isinstance(kind := cfg.get('type'), str):
            cfg['type'] = REPLACEMENTS.get(kind, kind)
        cfg = list(cfg.values())
    for part in cfg if isinstance(cfg, list | tuple) else ():
        use_safe_parts(part)
