"""What judges a machine just now."""

from detection import deployments


def live(machine, kind):
    return deployments.live(deployments.on([machine.id], kind))[machine.id]
