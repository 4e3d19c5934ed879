"""What an analyst knows of answers: which are the same, which are empty, and which to quote."""

import re
from collections.abc import Sequence

import numpy as np

#: What people type to get past a question, less its spaces and its `_PUNCTUATION`.
_FILLER = re.compile(
    r"(#?na|nil|null|nan|none|nothing|nothingmuch|notapplicable|blank"
    r"|no(other|further|more)?(comments?|answers?)|nothing(else|more|toadd|tosay)"
    r"|nada|ninguno|ninguna|sincomentarios|nichts|keine|ka|keineangabe|rien|ras|aucun|niente|niets"
    r"|nvt|无|没有|なし|特になし|없음)(really|thanks|thankyou)?"
    r"|x*|(?P<letter>[a-z])(?P=letter){3,}"
)
_PUNCTUATION = re.compile(r"[-\s‐–—_.,;!?/\\*~'’\"“”()\[\]…。、！？\u200b-\u200f\ufeff]")
#: "None that I can think of" and the like. "I can't find anything" and "Nothing found" may be
#: complaints, so they are answers.
_NONE_YET = re.compile(
    r"(none|nothing) (that )?(comes to mind|(i )?(can|could) think of|i know of|to speak of)"
    r"|none (that )?(i )?(ve |have |can |could )?(found|find|seen?|noticed|known)"
    r"|(i )?(can ?t|cannot) think of any(thing)?|(i )?(haven ?t|have not) found any"
    r"|none|nothing"
)
#: Words that may follow those.
_SO_FAR = re.compile(
    r"( (so far|thus far|(as (of )?)?yet|at all|to date|at this time|(for|right) now"
    r"|really|major))+$"
)
_KEYBOARD = "qwertyuiop asdfghjkl zxcvbnm asdasdasd asdfasdf sdfsdf qweqwe"
#: Two quotes with a higher cosine say the same.
ALIKE = 0.85


def same_answers(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Texts that differ only in case, spacing or a last stop are one answer, and one node of the
    graph. Returns the first text of each answer, and the answer of each text."""
    keys = [" ".join(text.casefold().split()).rstrip(".! ") or text for text in texts]
    place = {key: n for n, key in enumerate(dict.fromkeys(keys))}
    answers = np.array([place[key] for key in keys], dtype=int)
    return np.unique(answers, return_index=True)[1], answers


def is_empty(text: str) -> bool:
    """Whether it is a filler: "n/a", "-", "nothing" or a run along the keyboard. "No", "Not sure",
    "C++", an emoji and a number are answers."""
    kept = _PUNCTUATION.sub("", text.casefold())
    words = " ".join(re.findall(r"\w+", text.casefold()))
    if _FILLER.fullmatch(kept) or _NONE_YET.fullmatch(_SO_FAR.sub("", words[:200])):
        return True
    return len(kept) > 3 and f" {kept}" in f" {_KEYBOARD}"


def _is_whole(text: str) -> bool:
    """It stands on its own: no scrap, no essay, not cut off, and with no link."""
    is_cut = re.search(r"(…|\.\.\.|\ufffd)\s*$|^\s*(…|\.\.\.)|https?:|^RT ", text)
    return not is_cut and len(text) <= 300 and (len(text.split()) > 3 or not text.isascii())


def quotes(members: Sequence[int], texts: Sequence[str], vectors: np.ndarray) -> list[int]:
    """Up to three of a topic's more typical texts: whole ones first, and no two alike."""
    near = [members[i] for i in same_answers([texts[i] for i in members[:200]])[0]]
    half = max(5, len(near) // 2)
    ranked = sorted(near[:half], key=lambda i: not _is_whole(texts[i])) + near[half:]
    chosen: list[int] = []
    for most in (ALIKE, 0.95):
        for i in ranked:
            cosines = vectors[chosen].astype(np.float32) @ vectors[i].astype(np.float32)
            if len(chosen) < 3 and (cosines < most).all():
                chosen.append(i)
    return chosen
