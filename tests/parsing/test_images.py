import struct
import zlib
from base64 import b64encode
from io import BytesIO

import pytest
from PIL import Image

from stillopen.model.logos import BadImageError
from stillopen.parsing.images import redraw
from tests.support.images import image, middle_of, ring, svg

RED = (255, 0, 0, 255)
ENCODED = b64encode(image()).decode()
SQUARE = '<rect width="10" height="10" fill="red"/>'


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP", "AVIF", "ICO", "BMP"])
def test_each_format_becomes_a_png(kind):
    file = redraw(image(kind=kind))
    assert (file.width, file.height) == (64, 64)
    assert middle_of(file.png) == pytest.approx(RED, abs=4)


@pytest.mark.parametrize(
    "data",
    [
        svg(SQUARE),
        svg(SQUARE, 'width="10mm" height="10mm" viewBox="0 0 10 10"'),
        svg(SQUARE, 'width="100%" height="100%" viewBox="0 0 10 10"'),
        svg('<rect width="100%" height="100%" fill="red"/>', 'width="900000" height="900000"'),
        svg('<style>.a{fill:red}</style><rect class="a" width="10" height="10"/>'),
        svg(f'<defs><g id="a">{SQUARE}</g></defs><use href="#a"/>'),
        svg(f'<image width="10" height="10" href="data:image/png;base64,{ENCODED}"/>'),
        b'\xef\xbb\xbf<?xml version="1.0"?>\r\n' + svg(SQUARE),
        svg(SQUARE).decode().encode("utf-16"),
        b'\n<?xml version="1.0"?>' + svg(SQUARE),
        b'<!DOCTYPE svg [<!ENTITY c "red">]>' + svg(SQUARE.replace("red", "&c;")),
        f'<svg viewBox="0 0 10 10">{SQUARE}</svg>'.encode(),
    ],
)
def test_an_svg_is_drawn_however_it_was_saved(data):
    file = redraw(data)
    assert (file.width, file.height, middle_of(file.png)) == (160, 160, RED)


def test_lettering_is_drawn_even_without_its_font():
    file = redraw(svg('<text y="5" font-size="3" font-family="No Such Font">Acme</text>'))
    assert file.width > 2 * file.height


def test_a_grey_of_16_bits_stays_grey():
    Image.new("I;16", (16, 16), 100 * 257).save(data := BytesIO(), "PNG")
    assert middle_of(redraw(data.getvalue()).png) == (100, 100, 100, 255)


def test_nothing_but_pixels_survives():
    script = "<script>alert(1)</script>"
    for data in (svg(script + SQUARE), image(kind="JPEG", comment=script) + script.encode()):
        assert b"alert" not in redraw(data).png


def test_an_svg_cannot_draw_a_file_of_this_machine(tmp_path):
    (private := tmp_path / "private.png").write_bytes(image())
    links = 'xmlns:x="http://www.w3.org/1999/xlink" viewBox="0 0 10 10"'
    inner = svg(f'<image href="{private}" width="10" height="10"/>')
    for href in (
        f'href="{private}"',
        f'x:href="{private}"',
        f'href="data:image/svg+xml;base64,{b64encode(inner).decode()}"',
    ):
        with pytest.raises(BadImageError, match="blank"):
            redraw(svg(f'<image {href} width="10" height="10"/>', links))


def claiming(side):
    header = b"IHDR" + struct.pack(">II", side, side) + image()[24:29]
    return image()[:12] + header + struct.pack(">I", zlib.crc32(header)) + image()[33:]


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (b"<!doctype html><html><script>alert(1)</script><br></html>", "not a PNG"),
        (b"<html><body>Not found</body></html>", "not a PNG"),
        (b"", "not a PNG"),
        (image(kind="TIFF"), "not a PNG"),
        (image(size=(500, 500))[:200], "damaged"),
        (image(size=(1, 1), kind="GIF"), "blank"),
        (claiming(8_000), "too many pixels"),
        (claiming(60_000), "too many pixels"),
    ],
    ids=range(8),
)
def test_what_is_no_logo_is_refused(data, problem):
    with pytest.raises(BadImageError, match=problem):
        redraw(data)


def test_a_logo_is_trimmed_and_shrunk_in_proportion():
    assert redraw(ring("black")).width == 100
    for wide in (
        image(size=(1024, 128)),
        svg('<rect width="80" height="10"/>', 'viewBox="0 0 80 10"'),
    ):
        file = redraw(wide)
        assert (file.width, file.height) == (512, 64)


def test_the_tone_says_which_background_a_logo_needs():
    drawn = [ring("black"), ring("white"), ring("orangered"), image("white")]
    assert [redraw(each).tone for each in drawn] == ["dark", "light", "middle", "opaque"]
