"""Planning and writing changes of lines: no other byte changes, and generated text is refused."""

import os
import stat

import pytest

from recall.mend.change import CannotMend, FileChange, write_changes
from recall.mend.editing import EditedFile
from recall.mend.masking import unmasked
from recall.model.errors import EditConflict, InvalidInput
from recall.model.secrets import mask
from tests.support import write_files

SAVED_AS = {
    "plain": lambda text: text.encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "mixed": lambda text: text.replace("\n", "\r\n", 1).encode(),
    "no last newline": lambda text: text.removesuffix("\n").encode(),
    "utf-16": lambda text: f"\ufeff{text}".replace("\n", "\r\n").encode("utf-16-le"),
    "utf-16-be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "cp1252": lambda text: text.encode("cp1252"),
    "damaged": lambda text: text.encode().replace(b"kept", b"ke\xffpt"),
}


@pytest.fixture
def path(home):
    return home / "shop" / "CLAUDE.md"


def replace_line(path, number=1):
    file = EditedFile(path)
    file.replace(number, number, ["new"])
    return file.change()


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_only_the_edited_lines_change(path, save):
    path.write_bytes(save("# Café menu\n\nold\ngone\nkept  \nlast\n"))
    file = EditedFile(path)
    assert file.change().after == path.read_bytes()
    file.append(["## More"], apart=True)
    file.remove(4)
    file.replace(3, 3, ["né", "again"])
    assert file.change().after == save("# Café menu\n\nné\nagain\nkept  \nlast\n\n## More\n")


def test_a_character_that_the_code_page_lacks_is_refused(path):
    path.write_bytes("# Café menu\n".encode("cp1252"))
    file = EditedFile(path)
    file.append(["a → b"])
    with pytest.raises(CannotMend, match="saved as cp1252, which has no '→'"):
        file.change()


def test_links_and_permissions_stay(path):
    path.write_text("old\n")
    path.chmod(0o640)
    (link := path.with_name("AGENTS.md")).symlink_to(path.name)
    write_changes([replace_line(link)])
    assert link.is_symlink() and path.read_text() == "new\n"
    assert stat.S_IMODE(path.stat().st_mode) == 0o640

    path.write_text("a longer line\n")
    os.link(path, hard := path.with_name("GEMINI.md"))
    write_changes([replace_line(path)])
    assert hard.read_text() == "new\n"
    with pytest.raises(CannotMend, match="one file under two names"):
        write_changes([FileChange(path, b"new\n", b"a"), FileChange(hard, b"new\n", b"b")])

    path.chmod(0o444)
    with pytest.raises(CannotMend, match="read-only"):
        replace_line(path)


@pytest.mark.skipif(not hasattr(os, "setxattr"), reason="needs extended attributes")
def test_the_group_and_the_attributes_stay(path):
    path.write_text("old\n")
    group = 50 if os.geteuid() == 0 else max(os.getgroups(), default=os.getegid())
    try:
        os.chown(path, -1, group)
        os.setxattr(path, "user.origin", b"mine")
    except OSError:
        pytest.skip("this file system keeps neither")
    write_changes([replace_line(path)])
    assert (path.stat().st_gid, os.getxattr(path, "user.origin")) == (group, b"mine")


def test_each_marker_gets_its_own_value_back():
    token = "ghp_" + "a1B2c3D4e5" * 4
    real = f"<private>a\nb</private>\n{token}"
    assert unmasked(mask(real).text.split("\n")[1], real) == token

    real = "Live:\nDB_PASSWORD=hunter2x9\nTest:\nDB_PASSWORD=other7x1y\n"
    shown = mask(real).text
    assert unmasked(f"{shown}More.", real) == f"{real}More."
    with pytest.raises(InvalidInput, match="not clear which value"):
        unmasked(shown[shown.index("Test") :] + shown[: shown.index("Test")], real)


def test_all_files_are_written_or_none(path):
    other = path.with_name("AGENTS.md")
    for each in (path, other):
        each.write_text("old\n")
    changes = [replace_line(path), replace_line(other)]
    other.write_text("theirs\n")
    with pytest.raises(EditConflict, match=r"AGENTS\.md has changed since it was read"):
        write_changes(changes)
    folder = path.with_name("rules")  # the second change makes a file where the third needs this
    clashing = [FileChange(folder, None, b"x"), FileChange(folder / "a.md", None, b"x")]
    with pytest.raises(CannotMend, match="cannot be written"):
        write_changes([changes[0], *clashing])
    assert (path.read_text(), other.read_text()) == ("old\n", "theirs\n")
    assert not folder.exists()


def test_the_diff_masks_secrets_and_keeps_line_numbers(path):
    path.write_text("<private>\na\nb\n</private>\n\n\n\nDB_PASSWORD=hunter2x9\nold\n")
    assert list(replace_line(path, 9).unified_diff(path.parent)) == [
        *("--- a/CLAUDE.md", "+++ b/CLAUDE.md", "@@ -6,4 +6,4 @@", " ", " "),
        *(" DB_PASSWORD=[masked password]", "-old", "+new"),
    ]


@pytest.mark.parametrize(
    ("top", "refusal"),
    [
        ("<!-- Source: .ruler/style.md -->", r"mend \.ruler/style\.md, then run 'ruler apply'"),
        ("<!--\n  Generated by tools/sync.py\n-->", "Generated by tools/sync.py"),
        ("# Rules\n> **Do not edit this file.** Run make rules.", "Run make rules"),
        ("---\n# auto-generated\npaths: a\n---", "what it is generated from"),
        ("AUTO-GENERATED FILE - DO NOT EDIT", "what it is generated from"),
        ("<!-- BEGIN:web-rules v2 -->", "Lines 1 to 3 of .* a tool's block"),
        ("# Rules\n- Do not edit generated code in `dist/`.", None),
        ("# Rules\n## Migrations\nDo not edit by hand.", None),
        ("```\n<!-- Generated by x -->\n```", None),
        ("<!-- x:start -->\n<!-- Do not edit this section -->\n<!-- x:end -->", None),
    ],
)
def test_generated_text_is_refused_with_where_to_mend_it(path, top, refusal):
    path.write_text(f"{top}\nold\n<!-- END:web-rules -->\n")
    number = top.count("\n") + 2
    if refusal:
        with pytest.raises(CannotMend, match=refusal):
            replace_line(path, number)
    else:
        assert b"\nnew\n" in replace_line(path, number).after


def test_a_file_without_a_header_is_known_by_its_generators_sources(path):
    rule = "# Testing\nRun the whole suite first.\n"
    sources = {".rulesync/rules/tests.md": f"---\nroot: true\n---\n{rule}"}
    write_files(path.parent, sources | {"CLAUDE.md": rule, "AGENTS.md": "Written by a person.\n"})
    with pytest.raises(CannotMend, match=r"mend \.rulesync/rules/tests\.md, then run 'rulesync"):
        replace_line(path, 2)
    assert replace_line(path.with_name("AGENTS.md")).after == b"new\n"
