import pytest

from ml_core.errors import Refusal
from plant import people as service
from plant.models import Role, Token


def test_a_token_names_its_owner_and_is_not_stored(people):
    token = service.issue_token(people["admin"])
    assert service.bearer(f"Bearer {token}") == people["admin"]
    assert service.bearer(f"Bearer {Token.objects.get().digest}") is None


def test_a_revoked_token_names_no_one(people):
    token = service.issue_token(people["admin"])
    service.revoke_tokens(people["admin"])
    assert service.bearer(f"Bearer {token}") is None


@pytest.mark.parametrize(
    ("name", "password", "cause"),
    [("admin", "a long password", "already exists"), ("kim", "short", "too short")],
)
def test_a_login_that_will_not_do_is_refused(people, name, password, cause):
    with pytest.raises(Refusal, match=cause):
        service.add(name, Role.OPERATOR, password)
