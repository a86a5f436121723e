import tracemalloc
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from lightning.pytorch import Trainer
from torch.testing import assert_close

from spilab.data import StreamTest
from spilab.lab.plots import stream_figure
from spilab.lab.streaming import Event, StreamClassifier, rolling_windows, score_passes
from spilab.models import MLP, TimedCoefficients
from spilab.physics import DST, Camera, Detector, Illumination, Motion, simulate_stream
from spilab.physics.schemes import SCHEMES
from spilab.tasks import Classifier

from .plugins import Shapes

LAMP = Illumination(ambient=70, hum=30)
PATTERNS = DST(28, count=15)


@pytest.fixture(scope="module")
def trained():
    camera = Camera(motion=Motion((0, 0.25), (-8, 8), radius_px=112, step_px=2), random_start=True)
    data = Shapes(camera=camera, batch_size=50, stream=StreamTest(passes=60))
    torch.manual_seed(0)
    model = Classifier(PATTERNS, data.classes, partial(MLP, hidden=[64, 64]), TimedCoefficients, lr=0.02)
    trainer = Trainer(
        max_epochs=40, logger=False, enable_checkpointing=False, enable_progress_bar=False, accelerator="cpu"
    )
    trainer.fit(model, datamodule=data)
    return model, trainer.test(model, datamodule=data)[0]


def stream(count=12, speed=0.21, brightness=1, **camera):
    objects = Shapes().examples("test", count)
    camera = Camera(motion=Motion(speed, radius_px=112), **camera)
    result = simulate_stream(objects.scenes * brightness, PATTERNS, camera, generator=torch.Generator().manual_seed(0))
    return result, [Shapes.classes[target] for target in objects.targets]


def events_of(model, readings, cuts=(), **options):
    classifier = StreamClassifier(model, **options)
    return [
        event for chunk in np.split(np.asarray(readings), sorted(cuts)) for event in classifier.feed(chunk)
    ] + classifier.flush()


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize(("speed", "radius_px"), [(0.37, None), (0.37, 112), (-0.5, 112)])
def test_each_reading_sees_the_object_where_it_then_is(scheme, speed, radius_px):
    objects = Shapes().examples("test", 2).scenes
    result = simulate_stream(
        objects, PATTERNS, Camera(motion=Motion(speed, radius_px=radius_px, step_px=0.1), scheme=scheme), 64
    )
    frames, slot = SCHEMES[scheme].frames(PATTERNS), 64 / abs(speed)
    for tick in range(0, int(2 * slot), 3):
        index = int(tick // slot)
        moved = Motion(offset_px=(tick - (index + 0.5) * slot) * speed, radius_px=radius_px)(objects[index : index + 1])
        expected = (frames[tick % len(frames)] * moved).sum().item()
        assert result.readings[tick] == pytest.approx(expected, abs=0.3)  # keyframes fall between exposures
        assert expected == 0 or result.passes[index, 0] <= tick < result.passes[index, 1]


def test_the_lamp_hums_on_through_the_whole_stream():
    result, _ = stream(40, brightness=0, illumination=Illumination(ambient=70, hum=30, jitter=0.1))
    angle = 2 * np.pi * 100 / 22727 * np.arange(len(result.readings))
    basis = np.stack([np.ones_like(angle), np.sin(angle), np.cos(angle)], 1)
    fit = np.linalg.lstsq(basis, result.readings)[0]
    assert (fit[0], np.hypot(*fit[1:])) == pytest.approx((70, 30), rel=1e-3)


def test_673_readings_at_15_coefficients_give_322_tests():
    assert sum(len(batch.readings) for batch in rolling_windows(torch.rand(673), PATTERNS, "differential")) == 322
    assert sum(len(batch.readings) for batch in rolling_windows(torch.rand(673), PATTERNS, "raw")) == 673 - 15 + 1
    assert not list(rolling_windows(torch.rand(29), PATTERNS, "differential"))


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("first", [0, 7, 44])
def test_windows_of_a_still_scene_are_all_the_same_measurement(scheme, first):
    still = Camera(scheme=scheme)(torch.rand(1, 1, 28, 28), PATTERNS)
    (windows,) = rolling_windows(still.readings.flatten().tile(9)[first : first + 80], PATTERNS, scheme, first)
    assert_close(windows.coefficients, still.coefficients.expand_as(windows.coefficients))


def test_training_windows_are_what_the_stream_delivers():
    scene, motion = Shapes().examples("test", 1).scenes, Motion(0.2, step_px=0)
    readings = simulate_stream(scene, PATTERNS, Camera(motion=motion), spacing_px=0.2 * 301).readings
    # The object is centred at reading 150.5, the middle of readings 136 to 165.
    (window,) = rolling_windows(readings[136:166], PATTERNS, "differential", first=136)
    training = Camera(motion=motion, random_start=True)(scene.expand(200, -1, -1, -1), PATTERNS)
    assert len(training.start.unique()) == 15
    assert_close(training.readings[(training.start == window.start).flatten()][:1], window.readings, atol=0.1, rtol=0)


def test_a_model_trained_through_the_motion_scores_the_stream(trained):
    assert trained[1]["test/pass_accuracy"] > 0.95
    assert trained[1]["test/pass_samples"] == 60


@given(st.lists(st.integers(0, 3600), max_size=30))
def test_chunking_never_changes_the_events(trained, cuts):
    readings = stream(illumination=LAMP, detector=Detector(read_noise=0.3))[0].readings
    assert events_of(trained[0], readings, cuts) == events_of(trained[0], readings)


def test_single_readings_and_a_late_start(trained):
    result, labels = stream(4)
    events = events_of(trained[0], result.readings)
    assert events_of(trained[0], result.readings, range(len(result.readings))) == events
    assert [event.label for event in events] == labels
    assert all(event.tests == (event.end - event.start) // 2 - 15 + 1 for event in events)
    late = events_of(trained[0], result.readings[3:], first_exposure=3)
    assert [(event.start + 3, event.label) for event in late] == [(event.start, event.label) for event in events]
    assert len(stream_figure(result.readings, events).axes[0].texts) == 4


@pytest.mark.parametrize("speed", [0.023, 0.21])
def test_passes_are_found_under_drifting_light_however_dim_their_neighbours(trained, speed):
    brightness = torch.tensor([1, 0.15, 3.0]).repeat(10).view(-1, 1, 1, 1)
    result, labels = stream(30, speed, brightness, illumination=LAMP, detector=Detector(read_noise=0.05))
    time = torch.linspace(0, 1, len(result.readings))
    score = score_passes(events_of(trained[0], result.readings * (1.3 - time) + 200 * time), result.passes, labels)
    assert (score["missed_passes"], score["spurious_passes"]) == (0, 0)


@pytest.mark.parametrize(
    ("offset", "hum", "noise"), [(0, 0, 0), (0, 0, 1), (70, 30, 0), (70, 70, 0), (70, 30, 0.01), (70, 30, 2)]
)
def test_an_empty_field_gives_no_events(trained, offset, hum, noise):
    ticks = np.arange(300_000)
    readings = (
        offset + hum * np.sin(2 * np.pi * ticks / 227.27) + noise * np.random.default_rng(0).normal(size=len(ticks))
    )
    assert events_of(trained[0], readings) == []


@pytest.mark.parametrize("kind", ["passes", "empty", "stopped"])
def test_memory_does_not_grow(trained, kind):
    still = Camera()(Shapes().examples("test", 1).scenes, PATTERNS).readings.flatten().tile(120)
    chunk = {"passes": stream()[0].readings, "empty": np.random.default_rng(0).random(3600), "stopped": still}[kind]
    classifier = StreamClassifier(trained[0], longest_pass=2048)
    classifier.feed(np.random.default_rng(1).random(300))
    tracemalloc.start()
    events = sum(len(classifier.feed(chunk)) for _ in range(40))
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 200_000  # the readings fed would take 1,150,000 bytes
    assert (events > 0) == (kind != "empty")


def test_a_split_vote_is_unsure(trained):
    events = events_of(trained[0], stream()[0].readings, beta=50, least_share=1)
    assert "unsure" in {event.label for event in events}
    assert all((event.label == "unsure") == (event.share < 1) for event in events)


def test_missed_spurious_and_unsure_passes_are_errors():
    passes = torch.tensor([[0, 10], [20, 30], [40, 50], [60, 70]])
    events = [
        Event(2, 8, "a", 1, 5),
        Event(8, 10, "a", 1, 1),
        Event(12, 18, "b", 1, 5),
        Event(22, 28, "unsure", 0.2, 5),
        Event(62, 68, "d", 1, 5),
    ]
    assert score_passes(events, passes, "abcd") == {
        "pass_accuracy": 2 / 6,
        "pass_samples": 6,
        "missed_passes": 1,
        "spurious_passes": 2,
    }


def test_bad_streams_are_refused(trained):
    with pytest.raises(ValueError, match="finite"):
        StreamClassifier(trained[0]).feed([1.0, float("nan")])
    with pytest.raises(ValueError, match="at most 100,000,000"):
        stream(speed=1e-9)
    with pytest.raises(ValueError, match="speed_px_per_exposure"):
        stream(speed=0)
