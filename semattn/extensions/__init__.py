"""All that goes beyond the two papers. It imports the study, which never needs it."""

from semattn import optional

optional.require("This code")
