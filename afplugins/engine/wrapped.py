from typing import Any

from mmengine.model import BaseTTAModel, is_model_wrapper


def bare_model(model: Any) -> Any:
    """The detector inside any wrappers for distributed training or test-time augmentation."""
    while is_model_wrapper(model) or isinstance(model, BaseTTAModel):
        model = model.module
    return model
