"""Choosing one among the launchers that share a database, for what must not run twice."""

from typing import Any

from django.db import OperationalError, connection

LOCK = 2**32 + 1  # those of plant.locks are smaller, and `home` has the one before
SILENCE = "30s"  # after which PostgreSQL gives up on a leader whose host has died


class Leader:
    def __init__(self) -> None:
        self.session: Any = None  # its own, since the pool's are handed round, locks and all
        self.leads = False

    def is_us(self) -> bool:
        """Takes the lead if it is free. It is kept for as long as this is asked often."""
        if connection.vendor != "postgresql":
            return True  # only one launcher can have a home
        import psycopg

        try:
            if not self.session:
                params = connection.get_connection_params()
                self.session = psycopg.connect(**params, autocommit=True)
                self.session.execute(f"SET idle_session_timeout = '{SILENCE}'")
            question = "SELECT true" if self.leads else f"SELECT pg_try_advisory_lock({LOCK})"
            [self.leads] = self.session.execute(question).fetchone()
        except psycopg.Error as error:
            self.resign()
            raise OperationalError from error
        return self.leads

    def resign(self) -> None:
        if self.session:
            self.session.close()
        self.session, self.leads = None, False
