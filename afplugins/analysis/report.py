import json
from heapq import nlargest
from pathlib import Path

import mmcv
import numpy as np
from matplotlib.figure import Figure
from mmdet.models import BaseDetector

from afplugins.analysis.both_ways import WITH, WITHOUT, detect_both_ways
from afplugins.analysis.score_maps import draw_score_maps
from afplugins.deploy.drawing import draw_detections
from afplugins.deploy.torch_detector import TorchDetector
from afplugins.evaluation import DuplicateMetric
from afplugins.evaluation.scoring import LabelledImages

GAP_BINS = np.linspace(0, 1, 21)


def analyze(model: BaseDetector, output: Path, num_worst: int = 8) -> dict:
    """Run the model on its config's test set. Write the pictures and the returned summary."""
    detector, images = TorchDetector(model), LabelledImages(model)
    evaluators = {name: images.new_evaluator() for name in (WITHOUT, WITH)}
    metric, measures = DuplicateMetric(), []
    output.mkdir(parents=True, exist_ok=True)
    for image, sample in images:
        variants = detect_both_ways(model, detector.pack([image]))
        measures.append(metric.measure(variants[WITHOUT], sample.gt_instances))
        for name, sample.pred_instances in variants.items():
            evaluators[name].process([sample])

    worst = []
    for rank, index in enumerate(
        nlargest(num_worst, range(len(images)), key=lambda i: measures[i].duplicates), start=1
    ):
        (image, sample), (_, duplicates, objects) = images[index], measures[index]
        found = detect_both_ways(model, detector.pack([image]))[WITHOUT][:objects].cpu()
        mmcv.imwrite(draw_detections(image, found, detector.classes), str(output / f'worst_{rank}.jpg'))
        mmcv.imwrite(draw_score_maps(detector, image), str(output / f'worst_{rank}_scores.png'))
        worst.append(dict(image=sample.img_path, duplicates=duplicates, objects=objects))

    counts, _ = np.histogram([gap for measure in measures for gap in measure.gaps], GAP_BINS)
    _draw_gaps(counts, output / 'score_gap.png')
    summary = {name: evaluator.evaluate(len(images)) for name, evaluator in evaluators.items()}
    summary |= metric.compute_metrics(measures) | dict(score_gap_counts=counts.tolist(), worst=worst)
    (output / 'summary.json').write_text(json.dumps(summary, indent=1, default=float))
    return summary


def _draw_gaps(counts: np.ndarray, file: Path) -> None:
    figure = Figure(figsize=(5, 3), layout='constrained')
    axes = figure.subplots()
    axes.stairs(counts, GAP_BINS, fill=True)
    axes.set(xlabel='score gap: best score less second best', ylabel='objects')
    figure.savefig(file)
