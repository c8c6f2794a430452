import pytest

from rocwidgets.render import text


@pytest.fixture(autouse=True)
def unwrapped_text(monkeypatch):
    """Findings quote temporary paths, whose length would decide where a sentence breaks."""
    monkeypatch.setattr(text, "WIDTH", 10_000)
