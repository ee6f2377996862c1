"""The authors' checkpoint formats, turned into ours."""

from afplugins.converters.checkpoint import FORMATS, convert_checkpoint, convert_state_dict
