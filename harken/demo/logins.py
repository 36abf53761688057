import secrets

from plant import people
from plant.models import Role


def create() -> dict[str, str]:
    """One login for each role, named after it; their passwords by name."""
    passwords = {role.value: secrets.token_hex(6) for role in Role}
    for name, password in passwords.items():
        people.add(name, Role(name), password)
    return passwords
