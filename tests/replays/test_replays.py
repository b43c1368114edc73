"""Replays each WARC file in this folder, and expects the answers in the `.jsonl` of its name."""

import asyncio
import json
from dataclasses import asdict
from pathlib import Path

import pytest

from stillopen.model.checks import JobLink
from stillopen.service.replay import replay
from stillopen.settings import Settings

FOLDER = Path(__file__).parent
NAMES = sorted(
    {path.name.partition(".")[0] for end in ("*.warc*", "*.jsonl") for path in FOLDER.glob(end)}
)


@pytest.mark.parametrize("name", NAMES)
def test_a_saved_check_gives_the_expected_answers(name):
    [file] = FOLDER.glob(f"{name}.warc*")
    lines = (FOLDER / f"{name}.jsonl").read_text(encoding="utf-8").strip().split("\n")
    expected = [json.loads(line) for line in lines]
    links = [JobLink(row["url"], id=row.get("id")) for row in expected]
    results = {}
    asyncio.run(replay(file, Settings(), links, results.__setitem__))
    for position, row in enumerate(expected):
        result = asdict(results[position])
        assert {key: result[key] for key in ("verdict", *row)} == row, result["reason"]
