"""Weights & Biases without prompts or long waits."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import wandb

DEFAULT_SERVER = "https://api.wandb.ai"


@dataclass(frozen=True)
class Project:
    """Where a sweep's runs go."""

    group: str
    name: str | None = None
    entity: str | None = None

    def options(self) -> dict[str, Any]:
        return {
            "project": self.name or os.environ.get("WANDB_PROJECT", "spilab"),
            "entity": self.entity or os.environ.get("WANDB_ENTITY"),
        }


def flat_key(name: str) -> str:
    """W&B's panels take a dot in a key for nesting."""
    return name.replace(".", "_")


def start_run(
    project: Project, folder: Path, name: str, kind: str, config: dict[str, Any], enabled: bool = True
) -> "wandb.Run":
    import wandb

    quiet = wandb.Settings(console="off", silent=True, init_timeout=30, x_save_requirements=False)
    options: dict[str, Any] = project.options()
    options |= {"group": project.group, "name": name, "job_type": kind, "dir": folder}
    try:
        return wandb.init(**options, config=config, settings=quiet, mode=None if enabled else "disabled")
    except wandb.Error as error:
        print(f"W&B refused the run, which is kept offline instead: {error}")
        return wandb.init(**options, config=config, settings=quiet, mode="offline")


def require_login(purpose: str) -> None:
    if choose_mode() != "online":
        raise ValueError(f"{purpose} needs a W&B server: run `wandb login`, unset WANDB_MODE and check the network")


def choose_mode() -> str:
    """Sets and returns WANDB_MODE: the user's choice, or online only if they are logged in and the server answers."""
    mode = os.environ.get("WANDB_MODE") or "online"
    if mode == "online" and not _can_log_online():
        mode = "offline"
    os.environ["WANDB_MODE"] = mode
    return mode


def _can_log_online() -> bool:
    import requests

    server = os.environ.get("WANDB_BASE_URL", DEFAULT_SERVER)
    if not (os.environ.get("WANDB_API_KEY") or requests.utils.get_netrc_auth(server)):
        return False
    try:
        requests.head(server, timeout=3)
    except requests.RequestException:
        return False
    return True
