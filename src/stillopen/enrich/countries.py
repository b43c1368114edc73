"""Countries as people name them."""

from stillopen.enrich.words import word_lists


def country_name(code: str) -> str:
    return str(word_lists("countries").get(code.upper(), code))
