"""The TLS settings of every connection. The certificate and the host's name are always verified."""

import _ssl
import os
import ssl
from collections.abc import Sequence

import certifi

# To Python's defaults this adds what browsers still accept: RSA key exchange, and SHA-1 as a MAC.
_CIPHERS = "@SECLEVEL=2:ECDH+AESGCM:ECDH+CHACHA20:ECDH+AES:DHE+AES:kRSA+AES:!aNULL:!aDSS:!AESCCM"
# Python names this option only from 3.12. It allows servers that predate RFC 5746.
_LEGACY_SERVER_CONNECT = 0x4
# OpenSSL gives these codes when it finds no issuer for a certificate.
_NO_ISSUER = (2, 20, 21)


def client_context(roots: str | None, issuers: Sequence[bytes] = ()) -> ssl.SSLContext:
    """`roots`, in PEM, replaces the machine's own. `issuers`, in DER, may only link to a root."""
    context = ssl.create_default_context(cadata=roots)
    is_chosen = roots or os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR")
    if not is_chosen and not context.cert_store_stats()["x509_ca"]:
        context.load_verify_locations(certifi.where())
    context.set_ciphers(_CIPHERS)
    context.options |= _LEGACY_SERVER_CONNECT | ssl.OP_NO_RENEGOTIATION
    if issuers:
        # Python can give OpenSSL a certificate only by adding it to the trusted ones. Without this
        # flag, a chain must still go on to a self-signed one, and `Connection` checks which.
        context.verify_flags &= ~ssl.VERIFY_X509_PARTIAL_CHAIN
        context.load_verify_locations(cadata=b"".join(issuers))

    class Connection(ssl.SSLObject):
        def do_handshake(self) -> None:
            try:
                super().do_handshake()
            except ssl.SSLCertVerificationError as error:
                if error.verify_code in _NO_ISSUER:
                    vars(error)["chain"] = _chain(self, "get_unverified_chain")
                raise
            if issuers and _chain(self, "get_verified_chain")[-1] in issuers:
                raise ssl.SSLCertVerificationError(1, "its chain ends at no trusted root")

    context.sslobject_class = Connection
    return context


def unfinished_chain(error: BaseException | None) -> tuple[bytes, ...]:
    """The certificates that the server sent, if the handshake failed for want of an issuer."""
    return getattr(error, "chain", ())


def _chain(connection: ssl.SSLObject, method: str) -> tuple[bytes, ...]:
    # These methods are public only from Python 3.13.
    certificates = getattr(vars(connection)["_sslobj"], method)() or ()
    return tuple(each.public_bytes(_ssl.ENCODING_DER) for each in certificates)
