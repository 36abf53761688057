"""What tokens and device keys share: a secret that is shown once, and known by its digest."""

import hashlib
import secrets


def new() -> str:
    return secrets.token_hex(24)


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def carried(authorization: str) -> str:
    """The digest of the secret in an Authorization header. Empty if it has none."""
    scheme, _space, secret = authorization.partition(" ")
    return digest(secret.strip()) if scheme.lower() == "bearer" else ""
