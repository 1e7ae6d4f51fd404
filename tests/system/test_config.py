from dataclasses import fields

import pytest

from recall.model.errors import RecallError
from recall.system.config import (
    Config,
    config_path,
    data_dir,
    load_config,
    save_setting,
    store_path,
)
from tests.support import ROOT


def configure(text, encoding="utf-8"):
    config_path().parent.mkdir(parents=True, exist_ok=True)
    config_path().write_bytes(text.encode(encoding))
    return load_config()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_windows_saves_it(encoding):
    config = configure('theme = "café"\r\n[keys]\r\ncopy = "x"\r\n', encoding)
    assert config == Config(theme="café", keys={"copy": "x"})


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ('budget = "many"', "'budget' must be a whole number"),
        ("budget = true", "'budget' must be a whole number"),
        ("budget = 49", "'budget' must be 50 or more"),
        ('tool = "gpt"', "'tool' must be one of builtin"),
        ("graph_files = [1]", "'graph_files' must be a list of texts"),
        ("[keys]\ncopy = 1", "'keys' must be a table of texts"),
        ("budgte = 900", "'budgte' is not a setting (did you mean 'budget'?)"),
        ('problems = ["x"]', "'problems' is not a setting;"),
    ],
)
def test_a_bad_field_is_named_and_the_rest_is_used(line, fault):
    config = configure(f'theme = "light"\n{line}')
    (problem,) = config.problems
    assert problem.startswith(f"{config_path()}: {fault}")
    assert config == Config(theme="light", problems=(problem,))


def test_broken_toml_is_reported_by_line_and_never_overwritten():
    (problem,) = configure('budget = 900\ntheme = "light').problems
    assert problem.startswith(f"{config_path()} is not valid TOML")
    with pytest.raises(RecallError, match="'theme' was not saved"):
        save_setting("theme", "dark")
    assert config_path().read_text().endswith('"light')


def test_saving_keeps_comments_and_stays_out_of_tables():
    configure('# Mine\n[keys]\ncopy = "x"  # near my thumb\n')
    save_setting("theme", "dark")
    assert load_config() == Config(theme="dark", keys={"copy": "x"})
    assert "# Mine\n" in config_path().read_text() and "# near my" in config_path().read_text()


def test_saving_keeps_the_encoding_and_the_line_endings():
    configure('# Café\r\ntheme = "light"\r\n', "utf-16")
    save_setting("theme", "dark")
    assert config_path().read_bytes() == '# Café\r\ntheme = "dark"\r\n'.encode("utf-16")


def test_where_the_store_is(home, monkeypatch):
    assert store_path(None, Config()) == data_dir() / "memory.db"
    assert store_path(None, Config(db="~/a.db")) == home / "a.db"
    assert store_path(None, Config(db="a.db")) == config_path().with_name("a.db")
    monkeypatch.setenv("RECALL_DB", "b.db")
    assert store_path(None, Config(db="a.db")) == home / "shop/b.db"
    assert store_path("~/c.db", Config(db="a.db")) == home / "c.db"


def test_every_setting_is_documented():
    page = (ROOT / "docs/store.md").read_text(encoding="utf-8")
    undocumented = {field.name for field in fields(Config) if f"| `{field.name}` |" not in page}
    assert undocumented == {"problems"}
