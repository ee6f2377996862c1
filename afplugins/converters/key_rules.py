"""Renaming rules: (pattern, replacement) pairs, applied to each key in order."""

Rules = list[tuple[str, str]]

_KEYPOINTS = dict(t='top', l='left', b='bottom', r='right', ct='center', tl='top_left', br='bottom_right')
_BRANCHES = dict(heats='heatmaps', regrs='offsets', offs='offsets', tags='tags', modules='pools', cnvs='pools')
_POOL_LAYERS = {
    'p1_conv1': 'direction1_conv',
    'p2_conv1': 'direction2_conv',
    'p_conv1': 'aftpool_conv.conv',
    'p_bn1': 'aftpool_conv.bn',
    'conv1': 'conv1.conv',
    'bn1': 'conv1.bn',
}

SHARED: Rules = [
    (r'^module\.(hg\.)?', ''),
    (r'^pre\.0\.', 'backbone.stem.0.'),
    (r'^pre\.([12])\.', r'backbone.stem.\1.0.'),
    (r'^(kps|hgs)\.', 'backbone.hourglass_modules.'),
    (r'^cnvs\.', 'backbone.out_convs.'),
    (r'^inters\.', 'backbone.inters.'),
    (r'^inters_\.', 'backbone.conv1x1s.'),
    (r'^cnvs_\.', 'backbone.remap_convs.'),
    (r'((?:conv1x1s|remap_convs)\.\d+)\.0\.', r'\1.conv.'),
    (r'((?:conv1x1s|remap_convs)\.\d+)\.1\.', r'\1.bn.'),
    (r'\.skip\.', '.downsample.'),
    *(
        (rf'^{short}_{theirs}\.(\d+)\.', rf'bbox_head.{ours}.\1.{name}.')
        for short, name in _KEYPOINTS.items()
        for theirs, ours in _BRANCHES.items()
    ),
    *(
        (rf'^att_modules\.(\d+)\.{level}\.', rf'bbox_head.attention.\1.{size}.')
        for level, size in enumerate(('large', 'medium', 'small'))
    ),
    *((rf'(pools\.\d+\.\w+)\.{theirs}\.', rf'\1.{ours}.') for theirs, ours in _POOL_LAYERS.items()),
    (r'^(bbox_head\..*)\.0\.conv\.', r'\1.0.'),
    (r'^(bbox_head\..*)\.1\.(weight|bias)$', r'\1.2.\2'),
]

_FIRE_LAYERS = dict(conv1='squeeze.conv', bn1='squeeze.bn', conv_1x1='pointwise', conv_3x3='depthwise', bn2='norm')
SQUEEZE: Rules = [
    *SHARED,
    *((rf'(hourglass_modules\..*)\.{theirs}\.', rf'\1.{ours}.') for theirs, ours in _FIRE_LAYERS.items()),
]

TRIPLET: Rules = [
    *SHARED,
    (r'((?:top_left|bottom_right)\.direction\d_conv)\.', r'\1.boundary.'),
    (r'\.look_conv(\d)\.', r'.direction\1_conv.inside.'),
    (r'\.P(\d)_look_conv\.', r'.direction\1_conv.mix.'),
]
