#!/usr/bin/env bash
# Builds the wheel and runs a sweep from it, outside the checkout. The dependencies are borrowed from .venv.
set -euo pipefail
python=$PWD/.venv/bin/python
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
"$python" -m build --outdir "$home" . >"$home/build.log" 2>&1 || { cat "$home/build.log"; exit 1; }
cd "$home"
"$python" -m venv --without-pip env
"$python" -m pip --python env/bin/python install --quiet --no-deps ./*.whl
site='import sysconfig; print(sysconfig.get_path("purelib"))'
"$python" -c "$site" >"$(env/bin/python -c "$site")/dependencies.pth"
env/bin/python -c 'import importlib, pkgutil, spilab
assert "site-packages" in spilab.__file__
for module in pkgutil.walk_packages(spilab.__path__, "spilab."): importlib.import_module(module.name)'
WANDB_MODE=offline env/bin/spilab sweep quickstart --only=turbulence_layers=10 --trainer.max_epochs=1
test -s runs/quickstart/report.html
