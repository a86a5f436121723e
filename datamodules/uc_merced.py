"""UC Merced Land Use (Yang and Newsam, 2010)."""

from spilab.data import Chip, ImageFiles

from .image_folder import class_folders


class UCMerced(ImageFiles):
    """21 classes of 100 aerial scenes."""

    folder = "UCMerced_LandUse"
    layout = (
        "Get it from http://weegee.vision.ucmerced.edu/datasets/landuse.html; "
        "the layout is UCMerced_LandUse/Images/<class>/<image>.tif."
    )

    def find(self) -> list[Chip]:
        return class_folders(self.root / "Images", None)
