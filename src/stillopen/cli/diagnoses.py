"""How the commands word a diagnosis."""

from collections.abc import Iterator, Mapping
from typing import Any

_HEALTH = {"needs_you": "Needs you", "waiting": "Waiting", "working": "Working"}


def lines_of(row: Mapping[str, Any]) -> Iterator[str]:
    """`row` holds the fields of `Diagnosis.as_json`."""
    problem = f" ({row['problem']})" if row["problem"] else ""
    yield f"{_HEALTH[row['health']]}{problem}: {row['diagnosis']}"
    if row.get("problem_url") not in (None, row.get("url")):
        yield f"At: {row['problem_url']}"
    times = {"Since": row["since"], "Next try": row["next_try_at"]}
    if any(times.values()):
        yield " ".join(f"{label}: {at}." for label, at in times.items() if at)
    if row["advice"]:
        yield f"What to do: {row['advice']}"
