import time
from pathlib import Path

import click

from afplugins_cli.config_writer import write_config
from afplugins_cli.guard import plain_errors

SYNTHETIC_EPOCHS = 4
NUM_PICTURES = 8
# Changes to test_cfg, all scored on the same weights.
DECODINGS = {
    'PSS, no NMS': dict(),
    'PSS with NMS': dict(with_nms=True),
    'its FCOS base, no NMS': dict(with_selector=False),
    'its FCOS base with NMS': dict(with_selector=False, with_nms=True),
}


@click.command()
@click.option(
    '--data',
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help='A labelled folder, as for `new`.  [default: synthetic shapes]',
)
@click.option('-o', '--output', type=click.Path(path_type=Path), help='A new folder.  [default: work_dirs/demo-TIME]')
@click.option('--epochs', type=click.IntRange(min=1), help='[default: by the size of the data]')
@plain_errors()
def demo(data: Path | None, output: Path | None, epochs: int | None) -> None:
    """Train a small NMS-free detector, score it and draw its detections."""
    from mmdet.registry import RUNNERS
    from mmengine import Config
    from mmengine.runner import find_latest_checkpoint

    from afplugins.datasets.folder import DataFolder
    from afplugins.datasets.shapes import write_shapes
    from afplugins.deploy.image_files import plan_outputs
    from afplugins.deploy.predictor import Predictor
    from afplugins.deploy.torch_detector import TorchDetector

    output = output or Path('work_dirs', time.strftime('demo-%Y%m%d-%H%M%S'))
    output.mkdir(parents=True)
    source = str(data or 'synthetic scenes of overlapping shapes')
    if data is None:
        data, epochs = output / 'shapes', epochs or SYNTHETIC_EPOCHS
        write_shapes(data)
    folder = DataFolder.read(data)
    click.echo(f'Training on {source}.\n{folder.describe()}')
    folder.require_trainable()

    config = output / 'pss-fcos.py'
    write_config(config, 'pss-fcos', 'small', folder, epochs)
    cfg = Config.fromfile(config)
    cfg.merge_from_dict(dict(work_dir=str(output / 'run'), val_cfg=None, val_dataloader=None, val_evaluator=None))
    runner = RUNNERS.build(cfg)
    head = runner.train().bbox_head
    scores = {}
    for name, changes in DECODINGS.items():
        head.test_cfg = {**cfg.model.test_cfg, **changes}
        scores[name] = runner.test().get('coco/bbox_mAP', 0)

    jobs = plan_outputs([picture.path for picture in folder.splits['val'][:NUM_PICTURES]], output / 'pictures')
    failures = Predictor(TorchDetector.load(config, Path(find_latest_checkpoint(cfg.work_dir)))).write_all(jobs)
    click.echo(f'\nBox AP on {source}:')
    for name, score in scores.items():
        click.echo(f'  {name:24}{100 * score:5.1f}')
    click.echo('\n'.join([*failures, f'Pictures: {output / "pictures"}']))
