import pytest

from semattn.show.captions import with_singulars


@pytest.mark.parametrize("noun", ["seed", "run", "epoch", "trial", "sample"])
def test_one_of_a_thing_is_singular(noun):
    assert with_singulars(f"Over 1 {noun}s (1 {noun}s).") == f"Over 1 {noun} (1 {noun})."


@pytest.mark.parametrize(
    "text", ["11 seeds", "0.1 epochs", "1,001 pairs", "0–1 runs", "Seed 1 runs on", "1 seedsman"]
)
def test_any_other_number_keeps_its_plural(text):
    assert with_singulars(text) == text
