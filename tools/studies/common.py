import io
import time
from contextlib import redirect_stdout

from mmdet.models import BaseDetector

from afplugins.evaluation.scoring import Detector, score


def timed_score(model: BaseDetector, detect: Detector) -> tuple[dict[str, float], float]:
    """The metrics in percent, and the mean milliseconds from a decoded image to its detections."""
    times = []

    def timed(images: list) -> list:
        start = time.perf_counter()
        results = detect(images)
        times.append(1000 * (time.perf_counter() - start))
        return results

    with redirect_stdout(io.StringIO()):  # pycocotools narrates
        metrics = score(model, timed)  # type: ignore[arg-type]
    return {name.split('/')[-1]: 100 * value for name, value in metrics.items()}, sum(times[2:]) / len(times[2:])
