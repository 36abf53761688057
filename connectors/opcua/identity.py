"""The certificate that OPC UA servers know this installation by, made on first use."""

import hashlib
import socket
import uuid

from asyncua.crypto import cert_gen
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID

from connectors.models import Identity

DAYS = 20 * 365  # a new one would have to be trusted again on every server


def get() -> Identity:
    if known := Identity.objects.first():
        return known
    uri, key = f"urn:harken:{uuid.uuid4()}", cert_gen.generate_private_key()
    names = [x509.UniformResourceIdentifier(uri), x509.DNSName(socket.gethostname())]
    uses = [ExtendedKeyUsageOID.CLIENT_AUTH]
    certificate = cert_gen.generate_self_signed_app_certificate(
        key, "Harken", {"organizationName": "Harken"}, names, uses, DAYS
    )
    made = {
        "uri": uri,
        "certificate": certificate.public_bytes(Encoding.DER),
        "key": key.private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption()),
    }
    return Identity.objects.get_or_create(id=1, defaults=made)[0]


def described(certificate: bytes) -> dict[str, str]:
    """Servers' own tools show the SHA-1 thumbprint, so people compare that; we hold to SHA-256."""
    subject = x509.load_der_x509_certificate(certificate).subject.rfc4514_string()
    return {
        "subject": "".join(filter(str.isprintable, subject[:300])),
        "thumbprint": hashlib.sha1(certificate).hexdigest().upper(),
        "sha256": hashlib.sha256(certificate).hexdigest(),
    }
