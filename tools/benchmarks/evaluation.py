import io
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

from afplugins.datasets.shapes import write_shapes
from benchmarks.timing import Row, best_times
from tests.helpers import metrics_of, noisy_results


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        write_shapes(root := Path(folder, 'shapes'), num_train=500, num_val=50, size=(128, 96))
        for split, images in (('val', 50), ('train', 500)):
            results = noisy_results(file := root / 'annotations' / f'{split}.json', 100)
            with redirect_stdout(io.StringIO()):  # pycocotools narrates
                jobs = (partial(metrics_of, kind, file, *results) for kind in ('CocoMetric', 'CocoByNameMetric'))
                times = best_times(*jobs, rounds=1)
            yield Row(f'`CocoByNameMetric`, {images} images of 100 boxes', '`CocoMetric`', *times)
