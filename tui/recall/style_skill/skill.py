"""`recall style-skill`: writing the skill's file, and the memory that points to it."""

import re
import uuid
from dataclasses import dataclass
from pathlib import Path

from recall.model.entry import Changes, Draft
from recall.model.errors import InvalidInput, RecallError
from recall.model.history import USER, Written
from recall.model.view import Project
from recall.store import entries, writing
from recall.store.connection import Database
from recall.style_skill.page import describe_contents, render
from recall.style_skill.reference import read_reference
from recall.system.files import write_atomically
from recall.system.secret_paths import inside, is_secret_file

_REFERENCES_FOLDER = ".workflow/reference_style"
# A skill's name has at most 64 characters, and ours starts with `style-`.
_MAX_NAME = 58


@dataclass(frozen=True, slots=True)
class StyleSkill:
    """A skill that was written, with its memory. `path` is relative to the project's root."""

    path: str
    text: str
    contents: str
    written: Written

    @property
    def sentence(self) -> str:
        return f"Wrote {self.path} with {self.contents}; #{self.written.entry.id} points to it."


def write_skill(
    db: Database, project: Project, name: str, source: Path | None, regenerate: bool
) -> StyleSkill:
    """Write the skill `style-NAME` from a style reference, and add or update its memory.

    `source` is a folder or a file, by default `.workflow/reference_style/NAME`. An existing skill
    is replaced only with `regenerate`.
    """
    _check_name(name)
    root, path = project.root, f".claude/skills/style-{name}/SKILL.md"
    if inside(root, path) is None or is_secret_file(root / path):
        raise InvalidInput(f"{path} leads outside the project or to a secret: remove that link.")
    if (root / path).exists() and not regenerate:
        raise InvalidInput(f"{path} exists already: pass --regenerate to replace it.")
    source = (source or root / _REFERENCES_FOLDER / name).resolve()
    reference = read_reference(source, root)
    text = render(name, reference, source, root)
    contents = describe_contents(reference)
    # The file is written last, so that a store that refuses leaves no skill without its memory.
    with db.transaction():
        written = _remember(db, project, name, path, contents)
        try:
            write_atomically(root / path, text.encode("utf-8", "replace"))
        except OSError as error:
            raise RecallError(f"{path} cannot be written ({error.strerror}): mend that.") from error
    return StyleSkill(path, text, contents, written)


def _check_name(name: str) -> None:
    slug = "-".join(re.findall("[a-z0-9]+", name.lower()))[:_MAX_NAME].rstrip("-")
    if not name or slug != name:
        raise InvalidInput(
            f"A skill's name takes up to {_MAX_NAME} lower-case letters, digits and hyphens:"
            f" try '{slug or 'brand'}'."
        )


def _remember(db: Database, project: Project, name: str, path: str, contents: str) -> Written:
    uid = uuid.uuid5(uuid.NAMESPACE_URL, f"recall:style-skill:{project.name}:{name}").hex
    summary = (
        f"Before writing UI code, read `{path}`: the {name} style's {contents}, with its rules."
    )
    if old := entries.by_uid(db, uid):
        return writing.update(db, USER, old.id, Changes(summary=summary, archived_at=None))
    draft = Draft(
        uid=uid,
        topic=f"Style skill: {name}",
        summary=summary,
        tags=("style", "design-system"),
        project_id=project.name,
        source=path,
        category="pattern",
    )
    return writing.add(db, USER, draft)
