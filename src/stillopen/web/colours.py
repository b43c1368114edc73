"""Turns the owner's accent into colours that are readable on our light and dark pages."""

from coloraide import Color

# WCAG 2's least contrast at level AA, for text and for the edge of a control.
_FOR_TEXT, _FOR_SHAPES = 4.5, 3.0
# In each scheme of style.css, the background that is hardest to read on: `--sunken`.
_LIGHT_PAGE, _DARK_PAGE = "#efefea", "#232925"
_WHITE, _BLACK = "#ffffff", "#000000"
_STEP = 0.005


def style_sheet(accent: str) -> str:
    """Overrides the variables at the top of style.css."""
    light, dark = (
        " ".join(f"--{name}: {value};" for name, value in palette(accent, is_dark).items())
        for is_dark in (False, True)
    )
    return f":root {{ {light} }}\n@media (prefers-color-scheme: dark) {{ :root {{ {dark} }} }}\n"


def palette(accent: str, is_dark: bool) -> dict[str, str]:
    """Keeps the accent wherever it is readable. Elsewhere only its lightness changes."""
    page, step = (_DARK_PAGE, _STEP) if is_dark else (_LIGHT_PAGE, -_STEP)
    soft = Color(accent).convert("oklch").set("c", lambda chroma: min(chroma, 0.035))
    tint = _hex(soft.set("l", 0.27 if is_dark else 0.95))
    text = _readable(accent, (page, tint), _FOR_TEXT, step)
    edge = _readable(accent, (page,), _FOR_SHAPES, step)
    # A pale button keeps its colour, and gets an edge. A dark one on a dark page would vanish.
    button = edge if is_dark else accent
    label = _WHITE if Color(button).contrast(_WHITE) >= _FOR_TEXT else _BLACK
    return {
        "accent": text,
        "accent-tint": tint,
        "button": button,
        "button-edge": edge,
        "button-hover": _hex(
            Color(button).mix(_BLACK if label == _WHITE else _WHITE, 0.15, space="srgb")
        ),
        "on-accent": label,
    }


def _readable(colour: str, backgrounds: tuple[str, ...], least: float, step: float) -> str:
    shifted = Color(colour).convert("oklch")
    while min(map(Color(colour).contrast, backgrounds)) < least:
        shifted["l"] += step
        colour = _hex(shifted)
    return colour


def _hex(colour: Color) -> str:
    return colour.convert("srgb").to_string(hex=True)
