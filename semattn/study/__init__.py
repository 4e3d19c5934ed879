"""The experiments, and the records that remember their results."""

from semattn.files import PACKAGE

__path__.append(str(PACKAGE / "compat" / "study"))  # Released modules answer at their old paths.
