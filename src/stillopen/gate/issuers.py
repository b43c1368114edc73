"""Fetches the intermediate certificates that a server leaves out, as browsers do.

A certificate names the address of its issuer's (RFC 5280, Authority Information Access). Nothing
fetched here is trusted: `gate.tls` accepts it only as a link to a root that already is.
"""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7

_MAX_URLS_TRIED = 2
_LOADERS: tuple[Callable[[bytes], list[x509.Certificate]], ...] = (
    lambda data: [x509.load_der_x509_certificate(data)],
    x509.load_pem_x509_certificates,
    pkcs7.load_der_pkcs7_certificates,
    pkcs7.load_pem_pkcs7_certificates,
)
_UNREADABLE = (
    ValueError,
    x509.InvalidVersion,
    x509.DuplicateExtension,
    x509.ExtensionNotFound,
    x509.UnsupportedGeneralNameType,
    UnsupportedAlgorithm,
)


async def find_issuer(
    chain: Sequence[bytes], download: Callable[[str], Awaitable[bytes]]
) -> bytes | None:
    """The certificate that comes next above a chain, which starts with the server's own."""
    try:
        top = _top_of([x509.load_der_x509_certificate(each) for each in chain])
        access = top.extensions.get_extension_for_class(x509.AuthorityInformationAccess).value
    except _UNREADABLE:
        return None
    urls = [
        each.access_location.value
        for each in access
        if each.access_method == x509.oid.AuthorityInformationAccessOID.CA_ISSUERS
        and isinstance(each.access_location, x509.UniformResourceIdentifier)
        and each.access_location.value.lower().startswith("http")
    ]
    for url in urls[:_MAX_URLS_TRIED]:
        data = await download(url)
        for load in _LOADERS:
            with suppress(*_UNREADABLE):
                for found in load(data):
                    # A root that we do not have already is of no use.
                    if found.subject == top.issuer and found.issuer != found.subject:
                        return found.public_bytes(Encoding.DER)
    return None


def _top_of(certificates: list[x509.Certificate]) -> x509.Certificate:
    # Servers send their chains in any order, and with certificates that do not belong.
    top, *others = certificates
    by_subject = {each.subject: each for each in others}
    while top.issuer in by_subject:
        top = by_subject.pop(top.issuer)
    return top
