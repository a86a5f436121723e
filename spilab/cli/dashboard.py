"""spilab dashboard."""

import argparse
from pathlib import Path
from typing import Any


def run(command: str, args: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="spilab dashboard", description="Build a sweep's W&B workspace.")
    parser.add_argument("folder", type=Path, help="the sweep's folder")
    parser.add_argument("--entity", help="the W&B user or team (default: the sweep's, or else yours)")
    parser.add_argument("--dry-run", action="store_true", help="list the panels, without a server")
    options = parser.parse_args(args)

    import wandb

    from ..sweep.dashboard import build_workspace
    from ..sweep.folder import SweepFolder
    from ..sweep.summary_run import log_summary
    from ..tracking import require_login

    folder = SweepFolder(options.folder.absolute())
    workspace: Any = build_workspace(folder, options.entity)
    if options.dry_run:
        for section in workspace.sections:
            print(f"{section.name}: {'; '.join(panel.title for panel in section.panels)}")
        return 0
    require_login("a dashboard")
    try:
        log_summary(folder)  # agents leave it to this command
        workspace.entity = workspace.entity or wandb.Api().default_entity
        print(f"Dashboard: {workspace.save().url}")
    except wandb.Error as error:
        raise OSError(f"W&B refused the workspace: {error}") from error
    return 0
