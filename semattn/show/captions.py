"""The grammar of a caption whose counts are parameters, such as f"the mean of {seeds} seeds"."""

import re

#: What a notebook's parameters count.
COUNTED = "seed|run|epoch|trial|sample|draw|hop|pair|sentence|text|word|passage|question|cluster"
#: After these words, 1 is a name and not a count, as in "seed 1 runs for longer".
NUMBERED = "seed|run|epoch|trial|hop|pair|track|figure|table"

_ONE_WITH_A_PLURAL = re.compile(rf"(\b(?i:{NUMBERED}) )?(?<![\w.,–-])(1 (?:{COUNTED}))s\b")


def with_singulars(text: str) -> str:
    """Turns "1 seeds" into "1 seed"."""
    return _ONE_WITH_A_PLURAL.sub(lambda found: found[0] if found[1] else found[2], text)
