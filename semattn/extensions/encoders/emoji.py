"""Writing emoji as words, for a vocabulary that has no tokens for them."""

import re
import unicodedata
from collections.abc import Callable

#: A flag, which is two letters of a special alphabet. Or else a symbol, with its style or skin
#: tone, and with its repetitions, whose names would drown the rest of a text.
_EMOJI = re.compile(
    r"""(?P<flag>[\U0001f1e6-\U0001f1ff]{2})
    | (?P<symbol>[\u2190-\u24ff\u25a0-\u27bf\u2900-\u2bff\U0001f000-\U0001faff])
      (?:(?P=symbol)|[\ufe0f\U0001f3fb-\U0001f3ff])*""",
    re.VERBOSE,
)
#: The common emoji of praise and of complaint.
_FEELINGS = dict.fromkeys(
    "👍👌👏🙌🙏💪🤝✌🤗😀😃😄😁😆😂🤣😊🙂☺😉😇😍🥰😘🤩🥳😎😋😌😺😻"
    "❤🧡💛💚💙💜🤍💕💖💗💓💞♥🎉🎊✨⭐🌟💯🔥🚀🏆🥇✅✔☑",
    "good",
) | dict.fromkeys("👎😠😡🤬😤😒🙄😑😕🙁☹😞😔😟😢😭😩😫😖😣😥😓😰😨😱😬🤢🤮🤦💩💔👿❌⛔🚫🖕", "bad")


def _name(found: re.Match[str]) -> str:
    """It is empty for an emoji that is newer than Python's copy of Unicode."""
    if found["flag"]:
        country = "".join(unicodedata.name(letter)[-1] for letter in found["flag"])
        return f"flag {country}".lower()
    # Many names end in "sign", which would make 👍 and 👎 more alike.
    return unicodedata.name(found["symbol"], "").lower().removesuffix(" sign")


def named(text: str, is_known: Callable[[str], bool]) -> tuple[str, list[int]]:
    """The text with words for the emoji that are not known, and for each of its characters the
    place in the original that it stands for.

    A name such as "party popper" would outweigh the words beside it. So beside words, an emoji is
    read as "good" or "bad" alone, once for each run of one feeling, and any other stays unknown.
    """
    has_words = any(map(str.isalpha, removed(text)))
    written, places, done = "", [], 0
    for found in _EMOJI.finditer(text):
        name = _FEELINGS.get(found[0][0]) if has_words else _name(found)
        if name and not is_known(found[0][0]):
            if written.endswith(f" {name} ") and not text[done : found.start()].strip():
                done = found.end()
                continue
            written += f"{text[done : found.start()]} {name} "
            places += [*range(done, found.start()), *[found.start()] * (len(name) + 2)]
            done = found.end()
    return written + text[done:], [*places, *range(done, len(text))]


def removed(text: str) -> str:
    return _EMOJI.sub(" ", text)
