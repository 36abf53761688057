"""The REST API under /api/v1/: thin callers of the services."""
