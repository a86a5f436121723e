"""The manual's commands and Python examples, run page by page in their order."""

import csv
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from spilab.datamodules import FashionSample

from spilab.cli import main
from spilab.recipes import shipped
from spilab.training import Experiment

from . import instrument
from .layouts import write_class_folders
from .running import QUIET, ROOT, shrunk

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```(?:{language})\n(.*?)```", page.read_text("utf-8"), re.S)


def adapted(args):
    """The command on a small budget. Sweeps that other tests run, or that need a server, are only listed."""
    if args[0] == "dashboard" or (args[0] == "sweep" and (args[1] != "quickstart" or {"--slurm", "--wandb"} & {*args})):
        return [*args, "--dry-run"]
    if args[0] == "sweep":
        return [*args, "--only=sampling_rate=0.005", "--trainer.max_epochs=1"]
    if args[0] == "fit" and (recipe := next((arg for arg in args if arg in shipped(sweeps=False)), None)):
        return [*args, *QUIET, *(["--trainer.max_epochs=5"] if recipe == "fashion-sample" else shrunk(recipe))]
    if args[0] == "fit":
        return [*args, *QUIET, "--trainer.max_epochs=1"]
    return args + QUIET * (args[0] in ("test", "validate", "predict"))


def record_labelled_captures():
    batch = FashionSample().examples("train", 40)
    for number, readings in enumerate(instrument.measure("frames", batch.scenes)):
        (folder := Path("captures", FashionSample.classes[1 + number % 2])).mkdir(parents=True, exist_ok=True)
        np.savetxt(folder / f"{number}.txt", readings)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python|sh")], ids=lambda page: page.name)
def test_examples_run(page, tiny_data, hub):
    Image.effect_noise((40, 30), 50).save("photo.jpg")
    for sweep in blocks(page, "yaml"):
        Path("mine.yaml").write_text(sweep)
    if page.stem == "moving-objects":
        assert main(["fit", "--config=moving-learned", "--trainer.max_epochs=1", *QUIET]) == 0
    for language, code in re.findall(r"```(python|sh)\n(.*?)```", page.read_text("utf-8"), re.S):
        if code.startswith("# mine.py"):
            Path("mine.py").write_text(code)
        elif language == "python":
            exec(compile(code, page.name, "exec"), {"__name__": __name__})
        if "Captures" in code:
            record_labelled_captures()
        for line in re.findall(r"^spilab .*", code.replace("\\\n", ""), re.M) if language == "sh" else []:
            assert main(adapted(shlex.split(line, comments=True)[1:])) == 0, line
    if page.stem == "bench":
        with Path("answers.csv").open() as file:
            answers = [FashionSample.classes.index(row["label"]) for row in csv.DictReader(file)]
        assert np.mean(answers == FashionSample().examples("test", 20).targets.numpy()) >= 0.6


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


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
