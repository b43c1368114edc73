"""Formats commands and settings for advice, quoted so that they are safe to paste."""

import json
import re
import shlex
from collections.abc import Mapping

BOARDS_NAMED = 10
"""The most boards that one finding lists in its facts."""


def command(*words: str) -> str:
    return f"`stillopen {shlex.join(words)}`"


def lane_table(lane: str, values: Mapping[str, str]) -> str:
    """Formats a lane's table for `stillopen.toml`. The values must already be TOML."""
    name = lane if re.fullmatch(r"[\w-]+", lane, re.ASCII) else as_toml(lane)
    return "\n".join([f"[lanes.{name}]", *(f"{key} = {value}" for key, value in values.items())])


def as_toml(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)


def first_few(names: list[str], most: int = 5, total: int = 0) -> str:
    """`total` is needed only if `names` is not all of them."""
    total = total or len(names)
    rest = f" and {total - most:,} more" if total > most else ""
    return ", ".join(names[:most]) + rest
