"""Writes .xlsx files as XML, since openpyxl cannot save their extreme forms cheaply."""

from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl.xml.constants import PKG_REL_NS, REL_NS, SHEET_MAIN_NS, XLSX

NAMESPACES = f'xmlns="{SHEET_MAIN_NS}" xmlns:r="{REL_NS}"'


def text(place, value):
    return f'<c r="{place}" t="inlineStr"><is><t>{value}</t></is></c>'


def row(number, *values, extra=""):
    cells = (text(f"{chr(65 + n)}{number}", value) for n, value in enumerate(values) if value)
    return f'<row r="{number}">{"".join(cells)}{extra}</row>'


def sheet(rows, links=(), merged=(), dimension=None):
    """A sheet's XML and its links' targets. `links` holds pairs of a range and a URL."""
    stated = f'<dimension ref="{dimension}"/>' if dimension else ""
    merges = "".join(f'<mergeCell ref="{area}"/>' for area in merged)
    anchors = "".join(f'<hyperlink ref="{area}" r:id="r{n}"/>' for n, (area, _) in enumerate(links))
    xml = (
        f"<worksheet {NAMESPACES}>{stated}<sheetData>{''.join(rows)}</sheetData>"
        f"<mergeCells>{merges}</mergeCells><hyperlinks>{anchors}</hyperlinks></worksheet>"
    )
    return xml, [url for _, url in links]


def relations(kind, targets):
    items = (
        f'<Relationship Id="r{n}" Type="{REL_NS}/{kind}" Target="{target}"/>'
        for n, target in enumerate(targets)
    )
    return f'<Relationships xmlns="{PKG_REL_NS}">{"".join(items)}</Relationships>'


def save(path, *sheets):
    names = [f"sheet{n}.xml" for n in range(len(sheets))]
    listed = "".join(f'<sheet name="S{n}" sheetId="{n}" r:id="r{n}"/>' for n in range(len(sheets)))
    parts = {
        "[Content_Types].xml": (
            f'<Types><Override PartName="/xl/workbook.xml" ContentType="{XLSX}"/></Types>'
        ),
        "_rels/.rels": relations("officeDocument", ["xl/workbook.xml"]),
        "xl/workbook.xml": f"<workbook {NAMESPACES}><sheets>{listed}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": relations("worksheet", names),
    }
    for name, (xml, targets) in zip(names, sheets, strict=True):
        parts |= {f"xl/{name}": xml, f"xl/_rels/{name}.rels": relations("hyperlink", targets)}
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path
