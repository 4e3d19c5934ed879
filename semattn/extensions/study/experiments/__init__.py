"""The steps that the extensions' notebooks record."""
