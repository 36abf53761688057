"""The outside of Harken: pages, the API, sockets, commands and the processes that serve them."""

__version__ = "0.1.0"
