from tests.aged import old  # noqa: F401
