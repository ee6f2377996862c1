"""The authors' checkpoint formats, turned into ours."""

from afplugins.converters.checkpoint import convert_checkpoint, convert_state_dict
from afplugins.converters.formats import FORMATS
