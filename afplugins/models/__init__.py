from afplugins.models.backbones import *  # noqa: F403
from afplugins.models.dense_heads import *  # noqa: F403
from afplugins.models.detectors import *  # noqa: F403
from afplugins.models.layers import *  # noqa: F403
from afplugins.models.losses import *  # noqa: F403
from afplugins.models.necks import *  # noqa: F403
from afplugins.models.segmenters import *  # noqa: F403
from afplugins.models.task_modules import *  # noqa: F403
