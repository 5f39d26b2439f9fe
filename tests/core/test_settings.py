import pytest

from maizewatch.core.errors import MaizewatchError
from maizewatch.core.settings import Settings


def test_a_flag_beats_a_variable_which_beats_the_default(monkeypatch):
    monkeypatch.setenv("MAIZEWATCH_MIN_SCORE", "0.4")
    monkeypatch.setenv("MAIZEWATCH_MODELS", "paper")
    settings = Settings.load(min_score=0.0, models=None)
    assert (settings.min_score, settings.models, settings.canopy_height_m) == (0, "paper", 2)


def test_a_bad_value_names_its_flag_and_variable(monkeypatch):
    monkeypatch.setenv("MAIZEWATCH_MIN_SCORE", "50")
    with pytest.raises(MaizewatchError, match=r"--min-score or MAIZEWATCH_MIN_SCORE: .*'50'"):
        Settings.load()


def test_a_child_process_gets_the_same_settings_and_no_others(monkeypatch, tmp_path):
    settings = Settings(home=tmp_path, port=9000, device="cpu")
    monkeypatch.setenv("MAIZEWATCH_DATABASE_URL", "sqlite:///other.db")
    for name, value in settings.as_environment().items():
        monkeypatch.setenv(name, value)
    assert Settings.load() == settings
