import json
import re

import pytest
import yaml

from recall.model.errors import InvalidInput
from recall.model.view import Filters
from recall.store import entries
from recall.store.projects import identify
from recall.style_skill import contrast
from recall.style_skill.skill import write_skill
from tests.style_skill import samples
from tests.support import recall, write_files

SKILL = ".claude/skills/style-brand/SKILL.md"


@pytest.fixture
def page(db, home):
    def make(files, name="brand"):
        folder = home / "shop/.workflow/reference_style/brand"
        folder.mkdir(parents=True, exist_ok=True)
        for file, content in files.items():
            content = json.dumps(content) if isinstance(content, dict) else content
            (folder / file).write_bytes(content if isinstance(content, bytes) else content.encode())
        write_skill(db, identify(db, home / "shop"), name, None, regenerate=True)
        return (home / "shop" / SKILL).read_text(encoding="utf-8")

    return make


def test_token_files_give_real_values_rules_and_components(page):
    text = page(
        {
            "design-tokens.json": samples.TOKENS,
            "layout-templates.json": samples.LAYOUTS,
            "animation-tokens.json": samples.MOTION,
        }
    )
    front = yaml.safe_load(text.split("---\n")[1])
    assert front["name"] == "style-brand" and "14 design tokens and 3" in front["description"]
    for expected in (
        "| `color.background` | `#ffffff` | `#101010` |  |",
        "| `color.primary` | `#777777` | `#777777` | Buttons \\| links |",
        "| `{color.background}` = `#ffffff` | `{color.background}` = `#101010` |",
        "| `color.primary-foreground` | `color.primary` | 4.4:1 (large text only) | 4.2:1",
        "| `color.text.muted` | `color.background` | 4.5:1 | 4.1:1 (large text only) |",
        "| `shadows.card` | `0 1px 2px #0003` |",
        "| `easing.out` | `cubic-bezier(0, 0, 0.2, 1)` |",
        "gaps is `spacing.1`, `spacing.2` and `spacing.3`. All are multiples of 4px.",
        "### `button` (universal)\n\nThe one button.",
        "    button\n      span [attributes: class: icon]",
        "- `base`: `padding: {spacing.1}; color: {color.primary}`",
    ):
        assert expected in text
    assert "#123456" not in text and "today" not in text


def test_the_other_spelling_of_the_keys_and_no_rules_for_what_is_absent(page):
    text = page(
        {
            "design-tokens.json": {"colors": {"brand": "#f00"}},
            "layout-templates.json": {"templates": [{"target": "card", **samples.BUTTON}]},
        }
    )
    assert "| `colors.brand` | `#f00` |" in text and "### `card` (universal)" in text
    assert "Rules of use" not in text
    assert not any(word in text for word in ("Motion", "Spacing", "Depth", "Contrast"))


def test_css_custom_properties_however_the_file_is_saved(page):
    text = page({"theme.css": samples.CSS})
    for expected in (
        "| `--background` | `0 0% 100%` | `rgb(0, 0, 0)` |",
        "| `--link` | `var(--foreground)` = `oklch(0 0 0)` | `#0af` |",
        "| `--foreground` | `--background` | 21.0:1 | 21.0:1 |",
        "wrapped: `hsl(var(--background))`",
        "| `--radius` | `0.5rem` | `1rem` |",
        "`url(data:image/svg+xml;utf8,x)`",
        '`"a;}b"`',
        "| `--loop` | `var(--loop) var(--loop)` |",
        "- `.btn`: `border-radius: var(--radius); --own: 1px`\n- `.btn-primary:hover`:",
    ):
        assert expected in text
    assert "commented" not in text and "clearfix" not in text
    assert page({"theme.css": samples.CSS.replace("\n", "\r\n").encode("utf-16")}) == text


def test_a_rule_needs_a_scale_and_tailwind_tokens_get_their_class(page):
    css = """
    @theme inline { --color-*: initial; --color-ink: var(--ink); --radius-lg: var(--radius);
      --radius-sm: 2px; --radius-md: 4px; --spacing-header: 3rem; --spacing-menu: 2rem;
      --spacing-footer: 4rem }
    :root { --ink: #111; --accent: #f00; --accent-text: #f00; --radius: 8px; --font-mono: Mono }
    [data-theme='dark'] { --ink: #eee }
    [data-theme='dark'] .card, #hero { --accent: #00f; --margin: auto 0 }
    .page > h1 { color: var(--ink) }"""
    text = page({"app.css": css})
    assert text.partition("## Rules of use\n\n")[2].partition("\n\n")[0].splitlines() == [
        "- Prefer a token's Tailwind class, such as `bg-ink`."
        " A color's name may follow `bg-`, `text-` or `border-`.",
        "- In CSS, refer to a token by its name, as in `var(--ink)`.",
        "- **Color.** 1 of the 3 colors below change under `dark`, and a copied value would not.",
        "- **Shape.** The scale of corner radii is `--radius-lg`, `--radius-sm` and `--radius-md`.",
    ]
    assert "| `--ink` | `#111` | `#eee` | `bg-ink` |\n| `--accent` | `#f00` | `#f00` |  |" in text
    assert not any(word in text for word in ("Contrast", "--margin", "Components", "--color-"))


def test_a_token_handed_on_to_tailwind_keeps_its_value_and_utilities_are_components(page):
    app = """@theme inline { --color-ink: var(--color-ink) }
    @utility bg-card { @apply bg-white; @variant dark { @apply bg-black } }"""
    text = page({"app.css": app, "theme.css": ":root { --color-ink: #111 }"})
    assert "| `--color-ink` | `#111` | `bg-ink` |" in text
    assert "`@apply bg-white`\n- `.bg-card @variant dark`: `@apply bg-black`" in text


def test_tailwinds_script_above_a_stylesheet_gives_tokens_and_classes(page, home):
    script = """export default { prefix: "tw-", theme: { container: { screens: { xl: "9px" } },
      screens: { wide: "900px" }, // colors: { old: "#000" }
      extend: {
        colors: { ink: { DEFAULT: "hsl(var(--ink))", light: "#eee" }, gray: colors.slate,
          "ink-foreground": `#fff`, mixed: `${base}` },
        fontSize: { xs: ["0.7rem", { lineHeight: "1rem" }] },
        borderRadius: { DEFAULT: "4px" } } } } satisfies Config"""
    write_files(home / "shop", {"tailwind.config.ts": script})
    css = ":root { --ink: 0 0% 0% }"
    assert "Tailwind" not in page({"app.css": css})
    text = page({"app.css": f"@tailwind base; {css}"})
    assert re.findall(r"(?m)^\| `(.*?)` \| `(.*?)` \| `(.*?)` \|$", text) == [
        ("--ink", "0 0% 0%", "tw-bg-ink"),
        ("colors.ink.light", "#eee", "tw-bg-ink-light"),
        ("colors.ink-foreground", "#fff", "tw-text-ink-foreground"),
        ("fontSize.xs", '0.7rem, { lineHeight: "1rem" }', "tw-text-xs"),
        ("borderRadius", "4px", "tw-rounded"),
        ("screens.wide", "900px", "wide:"),
    ]
    assert "6 design tokens" in text and "- `tailwind.config.ts`" in text


def test_a_stylesheet_may_be_named_for_its_theme(page):
    text = page({"light.css": ":root { --ink: #111 }", "dark.css": ":root { --ink: #eee }"})
    assert "| Token | `light` | `dark` |" in text and "| `--ink` | `#111` | `#eee` |" in text


def test_a_token_on_which_two_stylesheets_disagree_is_left_out(page):
    text = page({"a.css": ":root { --ink: #111; --gap: 4px }", "b.css": ":root { --ink: #222 }"})
    assert "different values: `--ink`." in text and "#111" not in text and "#222" not in text
    with pytest.raises(InvalidInput, match="point --from at one"):
        page({"a.css": ":root { --ink: #111 }"})


def test_a_token_file_may_hold_comments_and_trailing_commas(page):
    by_hand = '{ // brand\n"colors": {"ink": "#111", /* "old": "#222" */},}'
    clean = page({"design-tokens.json": {"colors": {"ink": "#111"}}})
    assert page({"design-tokens.json": by_hand}) == clean


def test_contrast_agrees_across_notations():
    for red in ("#f00", "rgb(100% 0 0)", "hsl(0deg, 100%, 50%)", "oklch(62.8% 0.2577 29.23)"):
        assert contrast.ratio(red, "white") == pytest.approx(4.0, abs=0.01)
    for unknown in ("#f008", "rgba(0, 0, 0, .5)", "var(--x)", "rgb(1 2)", ""):
        assert contrast.ratio(unknown, "white") is None


def test_refusals_write_nothing(db, home, page):
    for files, name, words in (
        ({}, "../up", "try 'up'"),
        ({}, "other", "does not exist"),
        ({"plain.css": "a { color: red }"}, "brand", "holds no design tokens"),
        ({"design-tokens.json": '{\n"a": }'}, "brand", "not valid JSON at line 2"),
        ({"design-tokens.json": '{"a":' * 200_000}, "brand", "nested too deeply"),
        ({"design-tokens.json": " " * 3_000_000}, "brand", "at most 2 MiB"),
    ):
        with pytest.raises(InvalidInput, match=words):
            page(files, name)
    (home / "shop/.claude").symlink_to(home / "bin")
    with pytest.raises(InvalidInput, match="outside the project"):
        page({"design-tokens.json": samples.TOKENS})
    assert entries.count(db, Filters()) == 0 and not (home / "bin/skills").exists()


def test_the_command_overwrites_only_when_asked_and_keeps_one_memory(db, home):
    write_files(home / "shop", {"styles/app.css": ":root { --gap: 8px }"})
    assert (
        f"Wrote {SKILL} with 1 design token;"
        in recall("style-skill", "brand", "--from", "styles").stdout
    )
    write_files(home / "shop", {SKILL: "Mine", "styles/app.css": ":root { --gap: 9px; --a: 0 }"})
    assert "--regenerate" in recall("style-skill", "brand", "--from", "styles", code=1).stderr
    assert (home / "shop" / SKILL).read_text() == "Mine"
    recall("style-skill", "brand", "--from", "styles/app.css", "--regenerate")
    assert "`9px`" in (home / "shop" / SKILL).read_text()
    (memory,) = entries.each(db, Filters())
    assert SKILL in memory.summary and "2 design tokens" in memory.summary
