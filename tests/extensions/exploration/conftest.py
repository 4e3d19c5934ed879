import pytest

ROUTINE = "Applied: ", "New topic: "


@pytest.fixture
def heard(capsys, monkeypatch):
    """Every line that was said to the user since it was last called."""
    monkeypatch.delenv("SEMATTN_QUIET", raising=False)
    return lambda: capsys.readouterr().err.splitlines()


@pytest.fixture
def said(heard):
    """The same, less the account that every revision gives of itself."""
    return lambda: [line for line in heard() if not line.startswith(ROUTINE)]
