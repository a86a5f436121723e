import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from .layouts import write_everything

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
        for name, value in {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false", "HF_HUB_OFFLINE": "1"}.items():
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
def vgg_file(tmp_path_factory):
    """A file with the layout of the published VGG-16, for tests that do not depend on what it has learned."""
    from safetensors.torch import save_file
    from torchvision.models.vgg import cfgs, make_layers

    torch.manual_seed(0)
    path, layers = tmp_path_factory.mktemp("vgg") / "model.safetensors", make_layers(cfgs["D"])
    for layer in layers:
        if hasattr(layer, "weight"):
            torch.nn.init.kaiming_normal_(layer.weight)
    save_file(layers.state_dict(prefix="features."), path)
    return path


@pytest.fixture
def tiny_data(generated_sets, monkeypatch):
    monkeypatch.setenv("SPILAB_DATA", str(generated_sets))
    return generated_sets
