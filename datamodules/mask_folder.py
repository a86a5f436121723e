"""Any folder of images and masks, for saliency."""

from spilab.data import MaskFiles


class MaskFolder(MaskFiles):
    """<root>/images/<name>.jpg and <root>/masks/<name>.png, in any image formats."""

    folder = "saliency"
