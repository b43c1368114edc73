"""The recorded responses, which live outside the repository."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = Path(os.environ.get("SAMPLES", ROOT.parent / "shared" / "samples"))

needs_samples = pytest.mark.skipif(
    not SAMPLES.is_dir(), reason="the recorded responses are absent; set SAMPLES to their folder"
)
