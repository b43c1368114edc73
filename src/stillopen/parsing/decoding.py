"""Turning the bytes of a page into text."""


def decode(body: bytes, content_type: str = "") -> str:
    """The text that a browser would show. A byte that cannot be read becomes U+FFFD."""
    from w3lib.encoding import html_to_unicode

    return html_to_unicode(content_type, body)[1]
