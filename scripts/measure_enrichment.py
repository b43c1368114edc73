"""Measures enrichment on the recorded responses in the folder that SAMPLES names.

    python scripts/measure_enrichment.py [--misses]

The inputs are halved by their hash. `--misses` lists only the development half, so that nobody
tunes the rules to the held-out one.
"""

import hashlib
import os
import statistics
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sample_inputs import SAMPLES, descriptions, further_titles, titles_and_places

from stillopen.enrich.describe import describe
from stillopen.enrich.gazetteer import CODED_REGIONS, key_of
from stillopen.enrich.html import html_to_text, sanitise
from stillopen.model.boards import Board
from stillopen.model.jobs import Content, Posting

LABELS = Path(__file__).with_name("enrichment_labels.tsv")
BOARD = Board(source="site", key="acme", host="acme.example", url="https://acme.example", name="A")
FIELDS = {
    "title": ("category", "seniority", "employment_type", "remote"),
    "place": ("country", "region", "city", "remote"),
}
HALVES = ("development", "held out")


def described(title: str = "", **fields: Any) -> Content:
    return describe(Posting(external_id="1", title=title, url=BOARD.url, **fields), BOARD, 0)


def answers() -> Iterator[tuple[str, str, str, str, list[str]]]:
    """The half, the field, the input, our answer and the right ones."""
    rows = (line.split("\t") for line in LABELS.read_text(encoding="utf-8").splitlines())
    labels = {(row[0], row[1]): row[2:] for row in rows if not row[0].startswith("#")}
    for kind, texts in zip(FIELDS, titles_and_places(), strict=True):
        for text in texts:
            digest = hash_of(text)
            if (digest, kind) not in labels:
                continue
            content = described(text) if kind == "title" else described(location=text)
            for field, label in zip(FIELDS[kind], labels[digest, kind], strict=True):
                is_scored = field != "region" or content.country in CODED_REGIONS
                answer = (is_scored and getattr(content, field)) or "-"
                half = HALVES[int(digest, 16) % 2]
                yield half, f"{kind}: {field}", text, answer, label.split("|")


def report_accuracy(*, misses: bool) -> None:
    counts: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for half, field, text, answer, right in answers():
        is_right = key_of(answer) in map(key_of, right)
        count = counts[field][half]
        count["given"] += answer != "-"
        count["right"] += answer != "-" and is_right
        count["known"] += "-" not in right or (answer != "-" and is_right)
        if misses and half == HALVES[0] and not is_right:
            print(f"{field}: {text!r} gave {answer}, not {' or '.join(right)}")
    print(f"{'':24}", *(f"{half + ': precision, coverage':36}" for half in HALVES))
    for field, by_half in counts.items():
        cells = (share(by_half[half], of) for half in HALVES for of in ("given", "known"))
        print(f"{field:24}", *(f"{cell:17}" for cell in cells))


def report_kinds(*, misses: bool) -> None:
    """Only the titles that are not jobs have a label, so they are too few to be halved."""
    rows = (line.split("\t") for line in LABELS.read_text(encoding="utf-8").splitlines())
    labels = {row[0]: row[2] for row in rows if row[1:2] == ["kind"]}
    titles = {*titles_and_places()[0], *further_titles()}
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for title in sorted(titles):
        right, answer = labels.get(hash_of(title), "job"), described(title).kind
        counts[answer]["given"] += 1
        counts[right]["known"] += 1
        counts[right]["right"] += answer == right
        if misses and answer != right:
            print(f"kind: {title!r} gave {answer}, not {right}")
    print(f"kind, on {len(titles):,} titles: precision, coverage")
    for kind, count in sorted(counts.items()):
        print(f"{kind:24}", *(f"{share(count, of):17}" for of in ("given", "known")))


def hash_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:10]


def share(count: Counter[str], of: str) -> str:
    return f"{count['right']}/{count[of]} {count['right'] / count[of]:.0%}" if count[of] else "-"


def report_speed() -> None:
    titles, places = titles_and_places()
    adverts = descriptions()
    whole, markup = [], []
    for number in range(2000):
        # The number makes each title and place new, so that no cache answers for them.
        title, place = (f"{texts[number % len(texts)]} {number}" for texts in (titles, places))
        advert = adverts[number % len(adverts)]
        start = time.process_time()
        described(title, location=place, description_html=advert)
        middle = time.process_time()
        html_to_text(sanitise(advert))
        whole.append(middle - start)
        markup.append(time.process_time() - middle)
    size = statistics.median(map(len, adverts))
    print(f"{len(adverts)} adverts, of {size:,.0f} characters at the median")
    for name, times in (("describe", whole), ("of which HTML", markup)):
        cuts = statistics.quantiles(times, n=100)
        print(f"{name}: median {cuts[49] * 1000:.2f} ms, p95 {cuts[94] * 1000:.2f} ms of CPU")


if __name__ == "__main__":
    if not os.environ.get("SAMPLES") or not SAMPLES.is_dir():
        sys.exit("The recorded responses are absent; set SAMPLES to their folder.")
    report_accuracy(misses="--misses" in sys.argv)
    report_kinds(misses="--misses" in sys.argv)
    report_speed()
