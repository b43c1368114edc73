"""Small images for tests."""

from io import BytesIO

from PIL import Image, ImageDraw


def image(colour="red", size=(64, 64), kind="PNG", **options):
    Image.new("RGB", size, colour).save(data := BytesIO(), kind, **options)
    return data.getvalue()


def ring(colour):
    """A ring on a transparent ground, with a wide margin."""
    drawn = Image.new("RGBA", (200, 200))
    ImageDraw.Draw(drawn).ellipse((50, 50, 149, 149), outline=colour, width=12)
    drawn.save(data := BytesIO(), "PNG")
    return data.getvalue()


def svg(content, attributes='viewBox="0 0 10 10"'):
    return f'<svg xmlns="http://www.w3.org/2000/svg" {attributes}>{content}</svg>'.encode()


def middle_of(png):
    with Image.open(BytesIO(png), formats=["PNG"]) as found:
        return found.getpixel((found.width // 2, found.height // 2))
