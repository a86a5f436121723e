"""DUTS (Wang et al., 2017)."""

from spilab.data import MaskFiles


class DUTS(MaskFiles):
    """The 10,553 training pairs."""

    folder = "DUTS-TR"
    layout = (
        "Get it from http://saliencydetection.net/duts; the layouts are DUTS-TR/DUTS-TR-Image beside "
        "DUTS-TR/DUTS-TR-Mask, the same for DUTS-TE, and ECSSD/images beside ECSSD/ground_truth_mask."
    )
