"""Tags that a page loads for itself. Those of every page are in `harken.pages.tags`."""
