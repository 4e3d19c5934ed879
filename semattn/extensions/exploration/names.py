"""Whether cells are people's names. Faker's lists give the common names of some 80 locales."""

import calendar
import re
from collections.abc import Collection
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from semattn.extensions.inputs.columns import plain_name

#: The first has rare names such as North and Rome. The second is deprecated, and warns.
_LEFT_OUT = "en", "fr_QC"
_TITLES = {"mr", "mrs", "ms", "miss", "mx", "dr", "prof"}
#: The small words inside a family name.
_PARTICLES = {"al", "bin", "da", "de", "del", "der", "di", "el", "la", "le", "van", "von"}
#: Chinese, Japanese and Korean names have the family name first, and need no space.
_JOINED = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{2,6}")


@cache
def _known(kind: str) -> frozenset[str]:
    """All the "first" or the "last" names, but those that are also months or countries."""
    from faker.providers import address, person

    found: set[str] = set()
    for locale in {each.name for each in iter_modules(person.__path__)}.difference(_LEFT_OUT):
        provider = import_module(f"{person.__name__}.{locale}").Provider(None)
        for title in "names", "names_male", "names_female", "romanized_names":
            found.update(map(str.casefold, getattr(provider, f"{kind}_{title}", ())))
    others = [*calendar.month_name, *calendar.month_abbr, *address.Provider.countries]
    return frozenset(found.difference(map(str.casefold, others)))


def are_names(cells: Collection[str]) -> bool:
    """Whether most of these distinct cells are. Many family names are also places or ordinary
    words, so those count alone only if there are several, and nothing else."""
    if not any(any(map(str.isalpha, cell)) for cell in cells):
        return False
    if len(cells) > 3 and all(plain_name(cell) in _known("last") for cell in cells):
        return True
    return 2 * sum(map(_is_name, cells)) > len(cells)


def _is_name(cell: str) -> bool:
    """A given name, or a full name in either order. A title or an initial may stand for the given
    name, and a dot or an underscore for the space, as in a user name."""
    given, family, whole = _known("first"), _known("last"), plain_name(cell)
    if _JOINED.fullmatch(whole):
        return any(whole[:n] in family and whole[n:] in given for n in range(1, len(whole)))
    typed = [word for word in re.split(r"[\s,._]+", cell) if word and word not in _PARTICLES]
    words = [word.casefold().partition("-")[0] for word in typed]
    has_one_case = len({word[0].isupper() for word in typed}) == 1  # Unlike "Austin office".
    if not has_one_case or len(words) > 4 or any(map(str.isdigit, cell)):
        return False
    if min(map(len, words)) == 1:
        return any(word in given or word in family for word in words if len(word) > 2)
    return words[0] in _TITLES or words[0] in given or words[-1] in given
