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

_NECK_LAYERS = {'conv': (0, 'conv'), 'dcn': (0, 'conv'), 'dcn_offset': (0, 'conv.conv_offset')}
_NECK_LAYERS |= {'bn': (0, 'bn'), 'dcn_bn': (0, 'bn'), 'up_sample': (1, 'conv'), 'up_bn': (1, 'bn')}
_ONENET_NETWORK: Rules = [
    (r'^backbone\.(bottom_up\.)?stem\.', 'backbone.'),
    *((rf'^backbone\.(bottom_up\.)?res{stage + 1}\.', f'backbone.layer{stage}.') for stage in range(1, 5)),
    (r'\.conv(\d)\.norm\.', r'.bn\1.'),
    (r'\.shortcut\.norm\.', '.downsample.1.'),
    (r'\.shortcut\.', '.downsample.0.'),
    *((rf'^backbone\.fpn_lateral{level + 3}\.', f'neck.lateral_convs.{level}.conv.') for level in range(3)),
    *((rf'^backbone\.(fpn_output|top_block\.p){level + 3}\.', f'neck.fpn_convs.{level}.conv.') for level in range(5)),
    *(
        (rf'^head\.deconv\.deconv{stage + 1}\.{theirs}\.', f'neck.deconv_layers.{2 * stage + half}.{ours}.')
        for stage in range(3)
        for theirs, (half, ours) in _NECK_LAYERS.items()
    ),
    *((rf'^head\.deconv\.lateral_conv{stage + 1}\.', f'neck.laterals.{stage}.') for stage in range(3)),
    (r'^head\.deconv\.output_conv\.', 'neck.out_conv.'),
    (r'^head\.', 'bbox_head.'),
]


def _towers(*layers: str) -> Rules:
    """The authors list each tower's layers flat; ``layers`` names those of one block, before its ReLU."""
    return [
        (rf'_conv_module\.{block * (len(layers) + 1) + index}\.', f'_convs.{block}.{layer}.')
        for block in range(4)
        for index, layer in enumerate(layers)
    ]


ONENET_POINTS: Rules = [
    *_ONENET_NETWORK,
    *_towers('conv', 'gn'),
    (r'\.feat1\.', '.cls_convs.0.conv.'),
    (r'\.cls_score\.', '.conv_cls.'),
    (r'\.ltrb_pred\.', '.conv_reg.'),
]
ONENET_ANCHORS: Rules = [
    *_ONENET_NETWORK,
    *_towers('conv'),
    (r'\.cls_score\.', '.retina_cls.'),
    (r'\.bbox_pred\.', '.retina_reg.'),
]

YOLOX: Rules = [
    (r'^backbone\.backbone\.stem\.0\.', 'backbone.conv1.'),
    (r'^backbone\.backbone\.stem\.1\.', 'backbone.conv_res_block1.conv.'),
    (r'^backbone\.backbone\.stem\.2\.', 'backbone.conv_res_block1.res0.'),
    *((rf'^backbone\.backbone\.dark5\.{layer + 4}\.', f'neck.detect1.conv{layer}.') for layer in range(1, 6)),
    (r'^backbone\.backbone\.dark(\d)\.0\.', r'backbone.conv_res_block\1.conv.'),
    *(
        (rf'^backbone\.backbone\.dark(\d)\.{block + 1}\.', rf'backbone.conv_res_block\1.res{block}.')
        for block in range(8)
    ),
    (r'\.layer(\d)\.', r'.conv\1.'),
    (r'^backbone\.out(\d)_cbl\.', r'neck.conv\1.'),
    *(
        (rf'^backbone\.out{level}\.{layer}\.', f'neck.detect{level + 1}.conv{layer + 1}.')
        for level in (1, 2)
        for layer in range(5)
    ),
    (r'^head\.stems\.', 'neck.stems.'),
    (r'^head\.(cls|reg)_convs\.', r'bbox_head.multi_level_\1_convs.'),
    (r'^head\.(cls|reg|obj)_preds\.', r'bbox_head.multi_level_conv_\1.'),
]
