"""The pages: thin callers of the services. Every one needs a login."""
