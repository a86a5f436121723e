"""Weights & Biases without prompts or long waits."""

import os

DEFAULT_SERVER = "https://api.wandb.ai"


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
