"""A throwaway plant to try Harken on."""
