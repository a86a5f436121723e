"""Maps and masks that stress the saliency scores. Run it where PySODMetrics is installed to record its answers."""

import sys

import numpy as np


def cases():
    rng, (row, column) = np.random.default_rng(0), np.mgrid[:37, :52]
    discs = [np.hypot(row - y, column - x) < r for y, x, r in rng.integers((0, 0, 2), (37, 50, 25), (12, 3))]
    corner, dot = (row < 3) & (column < 2), (row == 20) & (column == 9)
    for mask in [*discs, corner, dot, row < 0, row >= 0, row < 18]:
        soft = (np.roll(mask, 3, 1) * 140 + rng.integers(20, 90, mask.shape)).astype(np.uint8)
        flat = (np.full_like(soft, level) for level in (0, 77, 255))
        for found in (soft, 255 - soft, mask * np.uint8(255), rng.integers(0, 256, mask.shape, np.uint8), *flat):
            yield found, mask * np.uint8(255)


if __name__ == "__main__":
    import py_sod_metrics as sod

    f, e, s, mae = metrics = sod.Fmeasure(), sod.Emeasure(), sod.Smeasure(), sod.MAE()
    for found, mask in cases():
        for metric in metrics:
            metric.step(found, mask)
    curves = {"precision": f.precisions, "recall": f.recalls, "f": f.changeable_fms, "e": e.changeable_ems}
    singles = {"mae": mae.maes, "s_measure": s.sms, "adaptive_f": f.adaptive_fms, "adaptive_e": e.adaptive_ems}
    np.savez_compressed(sys.argv[1], **{name: np.array(v, np.float32) for name, v in (curves | singles).items()})
