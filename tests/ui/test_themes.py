import codecs
import subprocess
import sys

import pytest
from textual.color import Color

from recall.system.config import config_dir, config_path, load_config
from recall.ui.themes import load_themes
from tests.support import add, write_files
from tests.ui.driving import browsing


def contrast(one, other):
    def luminance(color):
        parts = [
            c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4
            for c in Color.parse(color).normalized
        ]
        return 0.2126 * parts[0] + 0.7152 * parts[1] + 0.0722 * parts[2]

    dark, light = sorted(map(luminance, (one, other)))
    return (light + 0.05) / (dark + 0.05)


@pytest.mark.parametrize(("name", "least"), [("dark", 4.5), ("light", 4.5), ("high-contrast", 7)])
def test_every_text_colour_is_readable(name, least):
    theme = load_themes()[0][name]
    styles = [color for variable, color in theme.variables.items() if variable.startswith("text")]
    for paper in (theme.background, theme.surface, theme.variables["block-cursor-background"]):
        assert min(contrast(style, paper) for style in styles) >= least


def test_a_bad_theme_names_its_file_and_field_and_spares_the_rest():
    folder = config_dir() / "themes"
    write_files(
        folder,
        {
            "colour.toml": '[colors]\nprimary = "bluish"',
            "field.toml": '[colors]\nprimry = "red"',
            "kind.toml": 'dark = "yes"',
            "syntax.toml": "[colors",
        },
    )
    saved_by_notepad = 'dark = false\r\n[colors]\r\nprimary = "#112233"'.encode("utf-16-le")
    (folder / "mine.toml").write_bytes(codecs.BOM_UTF16_LE + saved_by_notepad)
    themes, problems = load_themes()
    assert themes.keys() == {"dark", "light", "high-contrast", "mine"}
    assert (themes["mine"].primary, themes["mine"].background) == (
        "#112233",
        themes["light"].background,
    )
    expected = (
        "colour.toml: 'colors.primary'",
        "field.toml: 'colors.primry'",
        "kind.toml: 'dark'",
        "syntax.toml: it is not valid TOML",
    )
    assert all(words in problem for words, problem in zip(expected, problems, strict=True))


async def test_the_palette_changes_the_theme_and_the_choice_is_remembered(db):
    add(db, "Retries")
    write_files(
        config_dir(), {"config.toml": '# mine\ntheme = "gone"\n', "themes/my theme.toml": ""}
    )
    async with browsing(db.path) as ui:
        assert ui.app.theme == "dark"
        assert "config.toml: 'theme' names no theme ('gone')" in ui.notices[0]
        await ui.press("ctrl+p")
        await ui.type("change the theme")
        await ui.press("enter")
        await ui.type("my theme")
        await ui.press("enter")
        await ui.until(lambda: load_config().theme == "my theme")
    assert config_path().read_text().startswith("# mine\n")


def test_the_application_and_its_themes_load_nothing_slow():
    code = (
        "import sys, recall.ui.app; recall.ui.themes.load_themes(); "
        "print(*{'chardet', 'numpy', 'recall.system.clipboard'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
