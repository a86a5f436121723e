import json
from pathlib import Path

import pytest

from spilab.cli import main
from spilab.recipes import shipped
from spilab.sweep.folder import SweepFolder
from spilab.sweep.plan import plan
from spilab.sweep.spec import Spec

from .running import shrunk
from .sweeping import rows


@pytest.mark.parametrize("name", shipped(sweeps=True))
def test_every_value_of_every_shipped_sweep_builds_and_one_trial_runs(name, tiny_data, hub, monkeypatch):
    def covering(points):
        """Enough of the points to use each axis' every value once."""
        seen = set()
        for point in points:
            if (items := {repr(item) for item in point.items()}) - seen or not point:
                seen |= items
                yield point

    spec = Spec.load(name)
    points, conditions = list(covering(spec.points())), list(covering(spec.conditions()))
    monkeypatch.setattr(Spec, "points", lambda self: iter(points))
    monkeypatch.setattr(Spec, "conditions", lambda self: conditions)
    assert len({trial.folder for trial in plan(spec, SweepFolder(Path("out")), [])}) == len(points)

    monkeypatch.setattr(Spec, "points", lambda self: iter(points[-1:]))
    monkeypatch.setattr(Spec, "conditions", lambda self: conditions[-1:])
    assert main(["sweep", name, "--out=out", f"--point={json.dumps(points[-1])}", *shrunk(name)]) == 0
    (row,) = rows("out")
    assert float(row[spec.metric]) >= 0
