"""Notice when a checkpoint is not for the model that it is loaded into. mmengine only logs that."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from torch import nn

SELECTOR = 'bbox_head.selector.'
# mmdet's published files hold the first two beside the model. A stock config opens the base of a PSS model.
SPARE = ('data_preprocessor.', 'ema_', SELECTOR)


class WeightFit:
    """How the state dicts that a model received met its parameters, after whatever renaming their owners do."""

    def __init__(self, model: nn.Module) -> None:
        self.model = model
        self.loaded: set[nn.Parameter] = set()
        self.misshapen: set[nn.Parameter] = set()
        self.surplus: list[str] = []

    @classmethod
    @contextmanager
    def watching(cls, model: nn.Module) -> Iterator['WeightFit']:
        fit = cls(model)
        with ExitStack() as hooks:
            for layer in model.modules():
                hooks.enter_context(layer.register_load_state_dict_pre_hook(fit._record))
            yield fit

    def _record(self, layer: nn.Module, state_dict: dict, prefix: str, *loader_state: Any) -> None:
        *_, self.surplus, _ = loader_state  # the loader's one list of unexpected keys, which it goes on filling
        for name, parameter in layer.named_parameters(recurse=False):
            if (weight := state_dict.get(prefix + name)) is not None:
                (self.loaded if weight.shape == parameter.shape else self.misshapen).add(parameter)

    def require_good_start(self, module: nn.Module, source: str) -> None:
        """Weights to train from may lack any layer, but their backbone must be this one."""
        if self.loaded.isdisjoint(module.parameters()):
            raise ValueError(
                f'No weight in {source} fits {type(module).__name__}. `load_from` takes a whole detector. A backbone '
                "takes its own weights in `init_cfg`, or a detector's with prefix='backbone.'."
            )
        backbone = getattr(self.model, 'backbone', nn.Identity())
        misshapen = self.misshapen.intersection(backbone.parameters(), module.parameters())
        # One may differ: the first, for images of other channels.
        if (count := sum(parameter.dim() == 4 for parameter in misshapen)) > 1:
            raise ValueError(f'{source} is for another backbone: {count} of its convolutions have another shape.')

    def require_pretrained_starts(self) -> None:
        for module in self.model.modules():
            init_cfg = getattr(module, 'init_cfg', None) or []
            for step in [init_cfg] if isinstance(init_cfg, dict) else init_cfg:
                if step.get('type') == 'Pretrained':
                    self.require_good_start(module, step['checkpoint'])

    def require_whole(self, source: str, needs_selector: bool = True) -> None:
        """A selector may also be missing where ``test_cfg`` turns it off."""
        needs_selector &= (getattr(self.model, 'test_cfg', None) or {}).get('with_selector', True)
        missing = [name for name, parameter in self.model.named_parameters() if parameter not in self.loaded]
        faults = {
            'are missing or have another shape': [key for key in missing if needs_selector or SELECTOR not in key],
            'have no place in it': [key for key in self.surplus if not key.startswith(SPARE)],
        }
        for fault, keys in faults.items():
            if keys:
                raise ValueError(f'{source} does not fit the model: {len(keys)} weights, such as {keys[0]}, {fault}.')


def trained_classes(checkpoint: dict) -> tuple[str, ...]:
    return tuple((checkpoint.get('meta', {}).get('dataset_meta') or {}).get('classes') or ())


def require_same_labels(trained: Sequence[str], classes: Sequence[str], source: str) -> None:
    """A class may have been renamed since the training, but not moved."""
    labels = {name: label for label, name in enumerate(trained)}
    if any(labels.get(name, label) != label for label, name in enumerate(classes)):
        raise ValueError(f'{source} numbers the classes as {tuple(trained)}, but the config as {tuple(classes)}.')
