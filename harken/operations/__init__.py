"""Running Harken unattended: its health, its measurements and its housekeeping."""
