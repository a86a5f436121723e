import os
import tempfile
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from .layouts import write_everything, write_hub

# The hub's client reads these when it is imported, here and in a sweep's processes.
HUB = tempfile.TemporaryDirectory()
os.environ |= {"HF_HUB_CACHE": HUB.name, "HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """No test sees the user's data, cache or W&B account."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("SPILAB_DATA", "SPILAB_CACHE", "WANDB_CACHE_DIR", "WANDB_CONFIG_DIR", "WANDB_DATA_DIR", "NETRC"):
            patch.setenv(name, str(home / name))
        for name, value in {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false"}.items():
            patch.setenv(name, value)
        for name in ("WANDB_API_KEY", "SPILAB_TRACEBACK"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(autouse=True)
def fresh_start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PL_GLOBAL_SEED", "0")
    torch.manual_seed(0)


@pytest.fixture
def real_data():
    if "SPILAB_TEST_DATA" not in os.environ:
        pytest.skip("SPILAB_TEST_DATA does not name the folder with the real data")
    return Path(os.environ["SPILAB_TEST_DATA"]) / "data"


@pytest.fixture(scope="session")
def generated_sets(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    write_everything(root)
    return root


@pytest.fixture(scope="session")
def hub():
    """Files in the layout of the published models, for tests that do not depend on what those have learned."""
    return write_hub(Path(HUB.name))


@pytest.fixture
def vgg_file(hub):
    return hub["vgg16.tv_in1k"]


@pytest.fixture
def tiny_data(generated_sets, monkeypatch):
    monkeypatch.setenv("SPILAB_DATA", str(generated_sets))
    return generated_sets
