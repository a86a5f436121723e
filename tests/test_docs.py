import re
from pathlib import Path

import pytest

from spilab.cli import main
from spilab.training import Experiment

from .layouts import write_class_folders

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)


@pytest.mark.parametrize(
    "page", [p for p in (ROOT / "README.md", *ROOT.glob("docs/*.md")) if blocks(p, "python")], ids=lambda p: p.name
)
def test_python_examples_run(page, tiny_data):
    if page.stem == "moving-objects":
        assert main(["fit", "--config=moving-learned", "--trainer.max_epochs=1", "--trainer.accelerator=cpu"]) == 0
    for code in blocks(page, "python"):
        exec(compile(code, page.name, "exec"), {"__name__": __name__})


def test_recipe_example_builds():
    write_class_folders(Path("my-pictures"))
    (recipe,) = blocks(ROOT / "docs" / "training.md", "yaml")
    Path("mine.yaml").write_text(recipe)
    assert Experiment(["--config=mine.yaml"]).model.classes == ["beach", "forest", "river"]


def test_sweep_example_runs(tiny_data):
    (sweep,) = blocks(ROOT / "docs" / "sweeps.md", "yaml")
    Path("mine.yaml").write_text(sweep.replace("[0, 1, 2]", "[0, 1]").replace("[0.01, 0.03]", "[0.03]"))
    assert main(["sweep", "mine.yaml", "--data=MNIST", "--trainer.max_epochs=1"]) == 0
    assert len(Path("runs/mine/results.csv").read_text().splitlines()) == 1 + 4 * 3
    assert "means over seeds" in Path("runs/mine/report.html").read_text()
