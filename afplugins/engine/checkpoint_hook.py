import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from mmdet.registry import HOOKS
from mmengine.dist import is_main_process
from mmengine.hooks import CheckpointHook
from mmengine.runner import Runner, find_latest_checkpoint


@HOOKS.register_module()
class SafeCheckpointHook(CheckpointHook):
    """Delete an old checkpoint only once its successor is whole, and never delete or overwrite another run's."""

    def before_train(self, runner: Runner) -> None:
        super().before_train(runner)
        is_own_run = runner.iter > 0 and Path(str(runner._load_from)).resolve().parent == Path(self.out_dir).resolve()
        if not is_own_run and is_main_process():
            self._set_aside_earlier_run(runner)

    def _set_aside_earlier_run(self, runner: Runner) -> None:
        patterns = [self.filename_tmpl.format('*'), 'best_*.pth']
        if files := {file for pattern in patterns for file in Path(self.out_dir).glob(pattern)}:
            if runner._load_from and Path(runner._load_from).resolve() in {file.resolve() for file in files}:
                raise ValueError(
                    f'The run would overwrite its own load_from in {self.out_dir}. Give it another --work-dir.'
                )
            folder = Path(self.out_dir, f'before_{runner.timestamp}')
            folder.mkdir()
            Path(runner.work_dir, 'last_checkpoint').unlink(missing_ok=True)
            for file in files:
                file.rename(folder / file.name)
            runner.logger.warning(f'Moved the checkpoints of an earlier run to {folder}')

    def _save_checkpoint(self, runner: Runner) -> None:
        with self._deleting_afterwards():
            super()._save_checkpoint(runner)

    def _save_best_checkpoint(self, runner: Runner, metrics: dict) -> None:
        if self.save_best and metrics.keys() != {'loss'}:  # with no detection, only ValLossHook reports
            with self._deleting_afterwards():
                super()._save_best_checkpoint(runner, metrics)

    @contextmanager
    def _deleting_afterwards(self) -> Iterator[None]:
        doomed: list[str] = []
        with patch.object(self.file_backend, 'remove', doomed.append):
            yield
        bests = [getattr(self, 'best_ckpt_path', None), *getattr(self, 'best_ckpt_path_dict', {}).values()]
        for path in set(doomed) - {self.last_ckpt, *bests}:  # a name may have been written again
            if Path(path).parent == Path(self.out_dir):  # a copied run remembers the original's files
                self.file_backend.remove(path)


def latest_checkpoint(work_dir: str) -> str | None:
    """What ``last_checkpoint`` names, in this folder first, which may be a copy; if a kill emptied it, the newest."""
    if named := find_latest_checkpoint(work_dir):
        for candidate in (str(Path(work_dir, Path(named).name)), named):
            if '://' in candidate or Path(candidate).is_file():
                return candidate
    files = [file for file in Path(work_dir).glob('*.pth') if re.fullmatch(r'(epoch|iter)_\d+', file.stem)]
    return str(max(files, key=lambda file: file.stat().st_mtime_ns)) if files else None
