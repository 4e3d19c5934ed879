import pytest

from semattn.text.vector_files import read_vectors


@pytest.mark.parametrize("first", ["New York", ". . .", "at name@domain.com", "2016", "route 66"])
def test_the_first_word_may_hold_a_space(tmp_path, first):
    (tmp_path / "vectors.txt").write_text(f"{first} 0.5 -1 2e-1\ndog 1 2 3\ncat 4 5 6\n")
    words, table = read_vectors(tmp_path / "vectors.txt")
    assert words == [first, "dog", "cat"] and table.shape == (3, 3)
