"""Certificates that name their issuer's address, which trustme's cannot, and a server for them."""

import asyncio
import ssl
from contextlib import asynccontextmanager, closing, suppress
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from stillopen.aio import stop_all


def _name(text):
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])


class Certificate:
    """A server's if the name has a dot, and otherwise an authority's."""

    def __init__(self, name, issuer=None, issuer_url=None, *, issuer_name=None, is_rsa=False):
        self.name, is_authority, signer = name, "." not in name, issuer or self
        self.key = (
            rsa.generate_private_key(65537, 2048)
            if is_rsa
            else ec.generate_private_key(ec.SECP256R1())
        )
        now, day, public = datetime.now(UTC), timedelta(days=1), self.key.public_key()
        builder = x509.CertificateBuilder(
            _name(issuer_name or signer.name),
            _name(name),
            public,
            x509.random_serial_number(),
            now - day,
            now + day,
        )
        builder = builder.add_extension(x509.BasicConstraints(is_authority, None), critical=True)
        extensions = [
            x509.SubjectKeyIdentifier.from_public_key(public),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.key.public_key()),
            x509.KeyUsage(*[False] * 5, True, True, False, False)
            if is_authority
            else x509.SubjectAlternativeName([x509.DNSName(name)]),
        ]
        if issuer_url:
            method = x509.AuthorityInformationAccessOID.CA_ISSUERS
            access = x509.AccessDescription(method, x509.UniformResourceIdentifier(issuer_url))
            extensions.append(x509.AuthorityInformationAccess([access]))
        for extension in extensions:
            builder = builder.add_extension(extension, critical=False)
        self.public = builder.sign(signer.key, hashes.SHA256())

    def encoded(self, encoding=Encoding.DER):
        return self.public.public_bytes(encoding)

    def server(self, folder, *chain, cipher=None):
        """A TLS context that sends this certificate and `chain`. A cipher means TLS 1.2."""
        key = self.key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        path = folder / "server.pem"
        path.write_bytes(key + b"".join(each.encoded(Encoding.PEM) for each in (self, *chain)))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(path)
        if cipher:
            context.maximum_version = ssl.TLSVersion.TLSv1_2
            context.set_ciphers(cipher)
        return context


@asynccontextmanager
async def listening(handle, tls=None):
    """Yields a loopback port, on which `handle(reader, writer)` serves each connection."""
    tasks = []

    async def serve(reader, writer):
        tasks.append(asyncio.current_task())
        with closing(writer), suppress(OSError, EOFError, asyncio.CancelledError):
            await handle(reader, writer)

    with closing(await asyncio.start_server(serve, "127.0.0.1", 0, ssl=tls)) as server:
        yield server.sockets[0].getsockname()[1]
        await stop_all(tasks)
