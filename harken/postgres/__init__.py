"""Django's PostgreSQL backend, as Harken uses it."""
