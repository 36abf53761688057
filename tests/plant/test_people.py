import pytest
from django.core.exceptions import PermissionDenied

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


def test_letter_case_does_not_make_a_second_login(people):
    with pytest.raises(Refusal, match="already exists"):
        service.add("Admin", Role.OPERATOR, "a long password")


def test_the_last_admin_is_never_lost(people):
    admin, other = people["admin"], people["second"]
    service.set_role(other, Role.ADMIN, by=admin)
    service.set_enabled(other, False, by=admin)
    with pytest.raises(Refusal, match="only admin"):
        service.set_role(admin, Role.OPERATOR, by=admin)
    with pytest.raises(Refusal, match="only admin"):
        service.set_enabled(admin, False, by=admin)
    assert service.named("admin").is_admin

    service.set_enabled(other, True, by=admin)
    service.set_role(admin, Role.OPERATOR, by=admin)
    assert not service.named("admin").is_admin


def test_a_token_works_only_while_its_owner_is_enabled(people):
    header = f"Bearer {service.issue_token(people['operator'])}"
    service.set_enabled(people["operator"], False, by=people["admin"])
    assert service.bearer(header) is None
    service.set_enabled(people["operator"], True, by=people["admin"])
    assert service.bearer(header) == people["operator"]


@pytest.mark.parametrize(
    "change",
    [
        lambda user, by: service.add("kim", Role.OPERATOR, "a long password", by=by),
        lambda user, by: service.set_role(by, Role.ADMIN, by=by),
        lambda user, by: service.set_enabled(user, False, by=by),
        lambda user, by: service.set_password(user, "another password", by=by),
        lambda user, by: service.issue_token(user, by=by),
        lambda user, by: service.revoke_tokens(user, by=by),
    ],
)
def test_only_an_admin_changes_other_people(people, change):
    with pytest.raises(PermissionDenied):
        change(people["operator"], people["supervisor"])
