"""Every town in the gazetteer."""

import gzip

from stillopen.enrich import gazetteer


def towns():
    for line in gzip.decompress(gazetteer.FILE.read_bytes()).decode().splitlines():
        key = line.partition("\t")[0]
        # A town is listed under its own name with a position, and under its other names without.
        if "," in line:
            named = (each for each in gazetteer.readings(key) if each.city)
            yield from (each for each in named if gazetteer.key_of(each.city) == key)
