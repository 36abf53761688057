from ml_core.errors import Refusal


class Conflict(Refusal):
    """A request that made sense until someone, or something, else got there first."""
