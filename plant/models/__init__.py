from plant.models.audit import Action, AuditEntry
from plant.models.machines import KINDS, Capture, FaultType, Machine
from plant.models.people import Role, Token, User
from plant.models.work import Event, Job, Worker

__all__ = [
    "KINDS",
    "Action",
    "AuditEntry",
    "Capture",
    "Event",
    "FaultType",
    "Job",
    "Machine",
    "Role",
    "Token",
    "User",
    "Worker",
]
