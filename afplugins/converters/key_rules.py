"""Renaming rules: (pattern, replacement) pairs, applied to each key in order."""

Rules = list[tuple[str, str]]

HOURGLASS: Rules = [
    (r'^module\.', ''),
    (r'^pre\.0\.', 'backbone.stem.0.'),
    (r'^pre\.1\.', 'backbone.stem.1.0.'),
    (r'^kps\.', 'backbone.hourglass_modules.'),
    (r'^cnvs\.', 'backbone.out_convs.'),
    (r'^inters\.', 'backbone.inters.'),
    (r'^inters_\.', 'backbone.conv1x1s.'),
    (r'^cnvs_\.', 'backbone.remap_convs.'),
    (r'((?:conv1x1s|remap_convs)\.\d+)\.0\.', r'\1.conv.'),
    (r'((?:conv1x1s|remap_convs)\.\d+)\.1\.', r'\1.bn.'),
    (r'\.skip\.', '.downsample.'),
]

EXTREMENET: Rules = [
    *HOURGLASS,
    *(
        (rf'^{short}_{theirs}\.(\d+)\.', rf'bbox_head.{ours}.\1.{name}.')
        for short, name in dict(t='top', l='left', b='bottom', r='right', ct='center').items()
        for theirs, ours in dict(heats='heatmaps', regrs='offsets').items()
    ),
    (r'^(bbox_head\..*)\.0\.conv\.', r'\1.0.'),
    (r'^(bbox_head\..*)\.1\.(weight|bias)$', r'\1.2.\2'),
]
