"""Writing sweeps, and reading what they leave."""

import csv
import json
import os
import struct
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import yaml
from wandb.proto.wandb_internal_pb2 import Record

from .running import ROOT

TINY = ["--data=MNIST", "--data.batch_size=16", "--trainer.max_epochs=4", "--trainer.log_every_n_steps=5"]


def write_sweep(**content):
    Path("mine.yaml").write_text(
        yaml.safe_dump({"base": "fashion-sample", "parameters": {}} | content, sort_keys=False)
    )
    return "mine.yaml"


def rows(folder):
    with (Path(folder) / "results.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def wandb_records(path):
    """An offline run: a 7-byte header, then 32 KiB blocks of framed pieces of protobuf records."""
    content, position, record = path.read_bytes(), 7, b""
    while position + 7 <= len(content):
        if -position % 32768 in range(1, 7):
            position += -position % 32768
            continue
        _, length, kind = struct.unpack_from("<IHB", content, position)
        record += content[position + 7 : position + 7 + length]
        position += 7 + length
        if kind in (1, 4):
            yield Record.FromString(record)
            record = b""


def wandb_runs(folder):
    """Each offline run's record, config, and logged rows."""
    for path in sorted((Path(folder) / "wandb").glob("offline-run-*/*.wandb")):
        records = list(wandb_records(path))
        run = next(record.run for record in records if record.HasField("run"))
        history = [
            {item.key or item.nested_key[0]: json.loads(item.value_json) for item in record.history.item}
            for record in records
            if record.HasField("history")
        ]
        config = {item.key: json.loads(item.value_json) for item in run.config.update}
        last = {key: value for row in history for key, value in row.items()}
        yield SimpleNamespace(record=run, config=config, history=history, last=last)


def wait_until(condition, seconds=120):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.05)


def start(*args):
    """The real command, in a session of its own."""
    command = [sys.executable, "-m", "spilab", "sweep", *args]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.Popen(command, env=environment, start_new_session=True)
