"""Tables, plots and diagrams. Nothing here imports torch."""

from semattn.files import PACKAGE

__path__.append(str(PACKAGE / "compat" / "show"))  # Released modules answer at their old paths.
