from plant.models.audit import Action, AuditEntry
from plant.models.housekeeping import Housekeeping, Retention, Timing
from plant.models.machines import KINDS, Capture, FaultType, Machine
from plant.models.people import DeviceKey, Role, Token, User
from plant.models.readings import Arrival, Block, Channel, Import
from plant.models.upkeep import Maintenance, Repair
from plant.models.work import Event, Job, Worker

__all__ = [
    "KINDS",
    "Action",
    "Arrival",
    "AuditEntry",
    "Block",
    "Capture",
    "Channel",
    "DeviceKey",
    "Event",
    "FaultType",
    "Housekeeping",
    "Import",
    "Job",
    "Machine",
    "Maintenance",
    "Repair",
    "Retention",
    "Role",
    "Timing",
    "Token",
    "User",
    "Worker",
]
