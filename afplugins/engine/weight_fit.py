"""Notice when a checkpoint leaves a model's weights as they were. mmengine only logs that."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from torch import nn


@contextmanager
def loaded_parameters(model: nn.Module) -> Iterator[set[nn.Parameter]]:
    """Collect the parameters that any state dict fills meanwhile, after whatever renaming their owners do."""
    loaded: set[nn.Parameter] = set()

    def record(layer: nn.Module, state_dict: dict, prefix: str, *_: Any) -> None:
        for name, parameter in layer.named_parameters(recurse=False):
            if getattr(state_dict.get(prefix + name), 'shape', None) == parameter.shape:
                loaded.add(parameter)

    with ExitStack() as hooks:
        for layer in model.modules():
            hooks.enter_context(layer.register_load_state_dict_pre_hook(record))
        yield loaded


def require_some_fit(module: nn.Module, loaded: set[nn.Parameter], source: str) -> None:
    if loaded.isdisjoint(module.parameters()):
        raise ValueError(
            f'No weight in {source} fits {type(module).__name__}. `load_from` takes a whole detector. A backbone '
            "takes its own weights in `init_cfg`, or a detector's with prefix='backbone.'."
        )


def require_pretrained_fit(model: nn.Module, loaded: set[nn.Parameter]) -> None:
    for module in model.modules():
        init_cfg = getattr(module, 'init_cfg', None) or []
        for step in [init_cfg] if isinstance(init_cfg, dict) else init_cfg:
            if step.get('type') == 'Pretrained':
                require_some_fit(module, loaded, step['checkpoint'])


def require_whole_fit(model: nn.Module, loaded: set[nn.Parameter], source: str, needs_selector: bool = True) -> None:
    """A selector may also be missing where ``test_cfg`` turns it off."""
    needs_selector &= (getattr(model, 'test_cfg', None) or {}).get('with_selector', True)
    missing = [name for name, parameter in model.named_parameters() if parameter not in loaded]
    if missing := [name for name in missing if needs_selector or not name.startswith('bbox_head.selector.')]:
        raise ValueError(
            f'{source} does not fit the model: {len(missing)} weights, such as {missing[0]}, '
            'are missing or have another shape.'
        )


def require_same_labels(checkpoint: dict, classes: Sequence[str], source: str) -> None:
    trained = (checkpoint.get('meta', {}).get('dataset_meta') or {}).get('classes') or ()
    if any(name in trained and list(trained).index(name) != label for label, name in enumerate(classes)):
        raise ValueError(f'{source} numbers the classes as {tuple(trained)}, but the config as {tuple(classes)}.')
