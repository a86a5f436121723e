"""Finding and reading recipes and sweeps, by path or by name."""

import re
import sys
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException


def shipped(sweeps: bool) -> dict[str, Path]:
    """The sweeps, or the recipes, that come with spilab."""
    paths = sorted(Path(str(files("spilab.experiments"))).glob("*/*.yaml"), key=lambda path: path.stem)
    return {path.stem: path for path in paths if bool(re.search("^parameters:", path.read_text(), re.M)) == sweeps}


def allow_own_classes(*folders: Path) -> None:
    """Lets a class_path name the user's own files, in the working folder or in these."""
    sys.path.extend(path for path in (str(folder.absolute()) for folder in (Path(), *folders)) if path not in sys.path)


def locate(name: str, sweep: bool = False, near: Path = Path()) -> Path:
    """The file `name` relative to `near`, or else the shipped file of that name."""
    if (path := near / Path(name).expanduser()).is_file():
        return path
    known = shipped(sweep)
    if name not in known:
        raise ValueError(
            f"{name!r} is neither a file nor a {'sweep' if sweep else 'recipe'}: use one of {', '.join(known)}"
        )
    return known[name]


def read_yaml(path: Path) -> dict[str, Any]:
    """A file's mapping with its interpolations unresolved. Unlike PyYAML, OmegaConf reads 1e-4 as a number."""
    try:
        with path.open("rb") as file:
            content = OmegaConf.to_container(OmegaConf.load(file))
    except (yaml.YAMLError, OmegaConfBaseException, OSError) as error:
        raise ValueError(f"cannot read {path}: {error}") from error
    if not isinstance(content, dict) or not content:
        raise ValueError(f"{path} must hold keys and values")
    return {str(key): value for key, value in content.items()}


def load_recipe(name: str, near: Path = Path(), _including: tuple[Path, ...] = ()) -> dict[str, Any]:
    """A recipe, merged over the one that its `base` key names."""
    path = locate(name, near=near).resolve()
    if path in _including:
        raise ValueError(f"{path} is its own base")
    recipe = read_yaml(path)
    if "parameters" in recipe:
        raise ValueError(f"{path} is a sweep, not a recipe: run it with `spilab sweep`")
    if "base" not in recipe:
        return recipe
    return _merge(load_recipe(str(recipe.pop("base")), path.parent, (*_including, path)), recipe)


def _merge(base: Any, change: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(change, dict)):
        return change
    if change.get("class_path", base.get("class_path")) != base.get("class_path"):
        return change  # another class does not inherit the old one's arguments
    return base | {key: _merge(base.get(key), value) for key, value in change.items()}
