"""The 2017 tracks in English: as published, or by the user's own translations."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from semattn import optional
from semattn.errors import SemattnError
from semattn.progress import progress
from semattn.text import corpora
from semattn.text.corpora import TRACKS, Pair

type Translations = str | Path | Callable[[str], str] | None


def english_tracks(translations: Translations = None) -> dict[str, list[Pair]]:
    """Each track's pairs.

    A function is given every sentence of the six non-English tracks, including the English
    ones, because some tracks mix the order of their languages. A folder holds a file for any
    of those tracks, with `track1.` or `track4a.` and so on in its name, and a tab-separated
    pair on each line. A track with no file keeps the published translation.
    """
    tracks = {track: corpora.sts2017(track, english=not callable(translations)) for track in TRACKS}
    if callable(translations):
        translate = cache(translations)
        for track in [track for track in TRACKS if track != "5"]:
            pairs = progress(tracks[track], f"Translating track {track}")
            tracks[track] = [
                p._replace(left=translate(p.left), right=translate(p.right)) for p in pairs
            ]
    elif translations is not None:
        for track, path in _files(Path(translations).expanduser()).items():
            lines = read_lines(path, len(tracks[track]))
            tracks[track] = [
                p._replace(left=a, right=b) for p, (a, b) in zip(tracks[track], lines, strict=True)
            ]
    return tracks


def _files(folder: Path) -> dict[str, Path]:
    if not folder.is_dir():
        raise SemattnError(f"The translations need a folder, and {folder} is not one.")
    found = {}
    for track in TRACKS:
        paths = [
            p
            for p in sorted(folder.iterdir())
            if f"track{track}." in f"{p.name.lower()}." and p.name[0] not in ".~"
        ]
        if len(paths) > 1:
            raise SemattnError(f"Both {paths[0]} and {paths[1].name} are named for track {track}.")
        if paths:
            found[track] = paths[0]
    if not found:
        raise SemattnError(f"{folder} has no file with a name like track1.tsv or track4a.tsv.")
    return found


def read_lines(path: Path, count: int) -> list[tuple[str, str]]:
    """`count` pairs. Track 6 was set with twice as many lines as were scored, so that fits too."""
    decode = optional.extension("inputs.decoding", "A file of translations").decode
    split = optional.extension("inputs.delimited").split
    try:
        rows, pairs = split(decode(path.read_bytes()).text, "\t"), []
    except (OSError, ValueError) as error:
        raise SemattnError(f"Cannot read {path}: {error}.") from None
    for line, row in rows.items():
        if len(cells := [cell.strip() for cell in row if cell.strip()]) not in (0, 2):
            raise SemattnError(f"Line {line} of {path} is not two sentences with a tab between.")
        pairs += [(cells[0], cells[1])] if cells else []
    if len(pairs) not in (count, 2 * count):
        raise SemattnError(
            f"{path} has {len(pairs)} pairs. It needs the track's {count}, and no header."
        )
    return pairs[:count]
