"""Teach mmengine's checkpoint loader ``hf://OWNER/MODEL``, such as ``hf://timm/resnet18.a1_in1k``."""

from mmengine.runner import CheckpointLoader
from safetensors.torch import load_file
from torch import Tensor


@CheckpointLoader.register_scheme('hf://')
def load_from_huggingface(filename: str, map_location: object = None) -> dict[str, Tensor]:
    """The weights come back on the CPU; loading them into a model moves them."""
    from huggingface_hub import hf_hub_download  # slow to import, and seldom needed

    return load_file(hf_hub_download(filename.removeprefix('hf://'), 'model.safetensors'))
