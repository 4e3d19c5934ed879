import pytest

from semattn.models.config import Zhuang
from semattn.study import datasets
from semattn.study.translations import english_tracks
from semattn.text import corpora

pytestmark = pytest.mark.corpus


def test_row_counts():
    assert [len(corpora.sick(split)) for split in corpora.SPLITS] == [4500, 500, 4927]
    assert [len(corpora.stsb(split)) for split in corpora.SPLITS] == [5749, 1500, 1379]
    assert [len(corpora.stsb(s, with_2017=False)) for s in corpora.SPLITS] == [5749, 1375, 1254]
    assert len(corpora.other_sts()) == 6400
    for track in corpora.TRACKS:
        assert len(corpora.sts2017(track)) == len(corpora.sts2017(track, english=True)) == 250
    for split, size in {"train": 10_003, "test": 3080}.items():
        texts, intents = corpora.banking77(split)
        assert (len(texts), len(set(intents))) == (size, 77)


def test_the_pool_is_split_80_to_20_and_holds_no_2017_pair():
    data = datasets.splits(Zhuang())
    assert (len(data["train"]), len(data["dev"])) == (19_764, 4941)
    pool = data["train"] + data["dev"]
    assert sorted(pool) == sorted(datasets.pool())
    assert (min(p.gold for p in pool), max(p.gold for p in pool)) == (0, 5)
    known = {frozenset(pair[:2]) for pair in pool}
    assert not known & {frozenset(pair[:2]) for pair in corpora.sts2017("5")}


def test_a_function_translates_every_track_but_the_english_one():
    tracks = english_tracks(str.upper)
    assert tracks["3"][0].left == corpora.sts2017("3")[0].left.upper()
    assert tracks["5"] == corpora.sts2017("5")


def test_a_folder_replaces_only_the_tracks_that_it_has(tmp_path):
    lines = [f'"Say ""a"" {n}"\tb {n}' for n in range(500)]
    (tmp_path / "my.track6.tsv").write_text("\r\n".join(lines), encoding="utf-16")
    tracks = english_tracks(tmp_path)
    assert tracks["6"][249][:3] == ('Say "a" 249', "b 249", corpora.sts2017("6")[249].gold)
    assert tracks["1"] == corpora.sts2017("1", english=True)


def test_the_published_translations_can_be_given_as_a_folder(tmp_path):
    for track, languages in corpora.TRACKS.items():
        if track != "5":
            name = f"STS2017.track{track}.{languages}"
            (tmp_path / name).write_bytes(corpora.fetch(f"sts2017/english/{name}"))
    assert english_tracks(tmp_path) == english_tracks()
