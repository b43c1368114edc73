"""Remakes the pictures in docs/images from the demo. Needs chromium on PATH.

python scripts/screenshots.py [FOLDER]
"""

import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

IMAGES = Path(__file__).parents[1] / "docs" / "images"
WINDOW = {"width": 1160, "height": 845}
MAX_BYTES = 150_000


def main() -> None:
    folder = Path(sys.argv[1]) if sys.argv[1:] else IMAGES
    if not (chromium := shutil.which("chromium")):
        sys.exit("there is no chromium on PATH")
    command = [sys.executable, "-m", "stillopen", "demo", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            address, sign_in = read_url(demo, "Address:"), read_url(demo, "Operator's pages:")
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(executable_path=chromium).new_page(
                    viewport=WINDOW
                )
                page.goto(f"{address}/?q=engineer&remote=remote&remote=hybrid")
                save(folder / "search.png", page.screenshot())
                page.goto(sign_in)
                page.wait_for_url(f"{address}/ops")
                save(folder / "ops.png", page.screenshot())
        finally:
            demo.terminate()


def read_url(demo: subprocess.Popen, label: str) -> str:
    """The URL on the next line of the demo's output that starts with `label`."""
    for line in demo.stdout:
        if line.startswith(label):
            return line.split()[-1]
    sys.exit(f"the demo ended without printing {label!r}")


def save(path: Path, picture: bytes) -> None:
    if len(picture) > MAX_BYTES:
        sys.exit(f"{path.name} would take {len(picture):,} bytes, over the limit of {MAX_BYTES:,}")
    path.write_bytes(picture)
    print(f"{path}: {len(picture):,} bytes")


if __name__ == "__main__":
    main()
