"""Redraws an image as a small PNG, so that nothing of the original but its pixels is served."""

from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast
from xml.etree import ElementTree

import resvg_py
from PIL import Image, ImageFont, ImageOps, ImageStat, UnidentifiedImageError

from stillopen.model.logos import BadImageError, LogoFile, Tone

_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "AVIF", "ICO", "BMP")
_NOT_AN_IMAGE = "it is not a PNG, JPEG, GIF, WebP, AVIF, ICO, BMP or SVG image"
_MAX_PIXELS = 40_000_000
_LARGEST = (512, 160)
_SMALLEST_SIDE = 8
_SVG_SIDE = 640
_SVG = "http://www.w3.org/2000/svg"
# On a scale to 255, these greys are hard to see on our dark and light pages.
_DARK_BELOW, _LIGHT_ABOVE = 80, 215


def redraw(data: bytes) -> LogoFile:
    """Raises `BadImageError`. A crafted file can take any time, so call it in its own process."""
    is_markup = data.lstrip().startswith((b"<", BOM_UTF8, BOM_UTF16_LE, BOM_UTF16_BE))
    try:
        image = _decode(_draw_svg(data) if is_markup else data)
    except UnidentifiedImageError:
        raise BadImageError(_NOT_AN_IMAGE) from None
    except (Image.DecompressionBombError, MemoryError):
        raise BadImageError("it has too many pixels") from None
    except BadImageError:
        raise
    except (OSError, ValueError, SyntaxError) as error:
        raise BadImageError(f"the image is damaged ({error})") from None
    # Transparent margins would make the logo look smaller than its neighbours.
    if (drawn := image.getbbox()) is None or max(image.size) < _SMALLEST_SIDE:
        raise BadImageError("the image is blank")
    image = image.crop(drawn)
    image.thumbnail(_LARGEST, Image.Resampling.LANCZOS)
    image.info.clear()
    image.save(png := BytesIO(), "PNG")
    return LogoFile(png.getvalue(), *image.size, _tone_of(image))


def _decode(data: bytes) -> Image.Image:
    with Image.open(BytesIO(data), formats=_FORMATS) as image:
        if image.width * image.height > _MAX_PIXELS:
            raise Image.DecompressionBombError
        upright = ImageOps.exif_transpose(image)
    if upright.mode == "I;16":
        # Pillow would cut 16-bit greys off at 255, which makes nearly all of them white.
        upright = upright.point(lambda grey: grey / 257)
    return upright.convert("RGBA")


def _draw_svg(data: bytes) -> bytes:
    try:
        # Illustrator's files declare entities. Expat limits their growth, and reads no other file.
        root = ElementTree.fromstring(data.lstrip())
    except (ElementTree.ParseError, LookupError):
        raise BadImageError(_NOT_AN_IMAGE) from None
    if root.tag == "svg":
        root.set("xmlns", _SVG)
    elif root.tag != f"{{{_SVG}}}svg":
        raise BadImageError(_NOT_AN_IMAGE)
    for element in root.iter():
        for name, value in [*element.items()]:
            # The renderer would draw any file of this machine that the image names.
            is_inside = value.startswith(("#", "data:")) and ".." not in value
            if name.rpartition("}")[2] == "href" and not is_inside:
                del element.attrib[name]
    text = ElementTree.tostring(root, encoding="unicode")
    draw = partial(resvg_py.svg_to_bytes, text, width=_SVG_SIDE, height=_SVG_SIDE, dpi=96)
    if root.find(".//{*}text") is None:
        return draw(skip_system_fonts=True)
    # Lettering in a font that this machine lacks would be left out, so Pillow's own stands in.
    font = cast(ImageFont.FreeTypeFont, ImageFont.load_default())
    with TemporaryDirectory() as folder:
        (file := Path(folder) / "font.ttf").write_bytes(font.font_bytes)
        return draw(font_files=[str(file)], serif_family=font.getname()[0])


def _tone_of(image: Image.Image) -> Tone:
    alpha = image.getchannel("A")
    if ImageStat.Stat(alpha).mean[0] > 0.95 * 255:
        return Tone.OPAQUE
    greys = image.convert("L").histogram(alpha.point(lambda value: 255 * (value > 64)))
    dark, light, drawn = sum(greys[:_DARK_BELOW]), sum(greys[_LIGHT_ABOVE:]), sum(greys)
    # Some white is usually a detail inside a coloured shape, where some black is lettering.
    if light > 0.4 * drawn and light > 4 * dark:
        return Tone.LIGHT
    return Tone.DARK if dark > 0.1 * drawn else Tone.MIDDLE
