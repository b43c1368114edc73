"""Made-up logos for the demo's employers."""

import zlib

from stillopen.sim.web import Hit, Reply

_COLOURS = ("#d9480f", "#1864ab", "#5f3dc4", "#087f5b", "#c2255c", "#0b7285", "#e67700")
_MARKS = (
    '<circle cx="24" cy="24" r="13" fill="none" stroke="{0}" stroke-width="7"/>',
    '<path d="M24 8 41 38H7z" fill="{0}"/>',
    '<path d="M9 39C9 19 19 9 39 9c0 20-10 30-30 30z" fill="{0}"/>',
    '<path d="M9 26h8v13H9zm11-9h8v22h-8zm11-8h8v30h-8z" fill="{0}"/>',
    '<path d="M28 6 11 27h10l-2 15 18-22H26z" fill="{0}"/>',
    '<path d="M19 9h10v10h10v10H29v10H19V29H9V19h10z" fill="{0}"/>',
    '<path d="m24 6 5 13 13 5-13 5-5 13-5-13-13-5 13-5z" fill="{0}"/>',
    '<path d="M7 33a17 17 0 0 1 34 0h-9a8 8 0 0 0-16 0z" fill="{0}"/>',
)


def draw_logo(hit: Hit) -> Reply | None:
    """Answers any path that ends in `.svg`, always with the same mark for the same path."""
    if not hit.path.endswith(".svg"):
        return None
    number = zlib.crc32(hit.path.encode())
    colour, mark = _COLOURS[number % len(_COLOURS)], _MARKS[number // 7 % len(_MARKS)]
    tile = f'<rect width="48" height="48" fill="{colour}"/>'
    shapes = tile + mark.format("#fff") if number % 3 else mark.format(colour)
    image = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 48 48">{shapes}</svg>'
    return Reply(200, image.encode(), {"Content-Type": "image/svg+xml"})
