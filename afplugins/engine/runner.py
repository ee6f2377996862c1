from pathlib import Path
from typing import Any

from mmengine.dist import master_only
from mmengine.fileio import LocalBackend, get_file_backend
from mmengine.registry import RUNNERS
from mmengine.runner import Runner


# In mmdet's parent registry, because its train.py looks only there.
@RUNNERS.register_module()
class SafeRunner(Runner):
    """A runner that never executes a checkpoint's text, and never leaves half a checkpoint under its name."""

    def load_checkpoint(self, filename: str, *args: Any, **kwargs: Any) -> dict:
        checkpoint = super().load_checkpoint(filename, *args, **kwargs)
        # `resume` would run this entry as Python. mmengine itself never writes it.
        checkpoint.get('meta', {}).pop('config', None)
        return checkpoint

    @master_only
    def save_checkpoint(self, out_dir: str, filename: str, *args: Any, **kwargs: Any) -> None:
        if not isinstance(get_file_backend(out_dir), LocalBackend):
            return super().save_checkpoint(out_dir, filename, *args, **kwargs)
        super().save_checkpoint(out_dir, f'{filename}.partial', *args, **kwargs)
        Path(out_dir, f'{filename}.partial').replace(Path(out_dir, filename))
