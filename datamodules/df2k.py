"""DIV2K (Agustsson and Timofte, 2017) and Flickr2K (Lim et al., 2017), alone and together."""

from pathlib import Path

from spilab.data import PhotoFiles
from spilab.images import image_files


class DIV2K(PhotoFiles):
    """The 800 training and 100 validation originals."""

    folder = "DIV2K"
    layout = "The layout is DIV2K/DIV2K_train_HR/<image>.png and DIV2K/DIV2K_valid_HR/<image>.png."

    def find(self) -> list[Path]:
        return _div2k(self.root)


class Flickr2K(PhotoFiles):
    """2,650 originals."""

    folder = "Flickr2K"
    layout = "The layout is Flickr2K/Flickr2K_HR/<image>.png."

    def find(self) -> list[Path]:
        return image_files(self.root / "Flickr2K_HR")


class DF2K(PhotoFiles):
    """Both sets, 3,550 images. Its root is the folder that holds DIV2K and Flickr2K."""

    layout = f"It needs both DIV2K and Flickr2K. {DIV2K.layout} {Flickr2K.layout}"

    def find(self) -> list[Path]:
        div2k, flickr2k = _div2k(self.root / DIV2K.folder), image_files(self.root / Flickr2K.folder / "Flickr2K_HR")
        return div2k + flickr2k if div2k and flickr2k else []


def _div2k(root: Path) -> list[Path]:
    return image_files(root / "DIV2K_train_HR") + image_files(root / "DIV2K_valid_HR")
