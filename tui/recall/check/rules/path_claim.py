"""Reading the words around a path: is it meant as one, and from which folder?"""

import re
from dataclasses import dataclass

from recall.check.findings import Claim
from recall.check.mentions import Mention
from recall.check.sentence import Style
from recall.codebase.paths import is_within, join, language_family, name_of

_POINTS_AT = re.compile(
    r"\b(?:see|(?:is|are|lives?|sits?|defined|implemented|configured|handled|found|kept|set)"
    r" (?:in|at|under))$"
)
# What a program writes, or each user makes, is not in the repository.
_MADE_LATER = re.compile(
    r"(?i)(?<![a-z])(?:generat|outputs?|artifact|logs?\b|caches?\b|te?mp\b|uploads?|download|saved?"
    r"|writ(?:e|ten)|creat|optional|ignored|local\b|runtime|results?|reports?|backups?)"
)
# A command that reads a file of the project: `docker compose -f a.yml`, `uv run a.py`.
_RUNS = re.compile(r"(?:\b(?:compose|env create) -f|\binstall -r|^(?:uv run|python3?|node|bash))$")
_OF_SEVERAL_WORDS = re.compile(r"[A-Za-z][-_][A-Za-z]|[a-z][A-Z]")
# A protocol's method or a module's member: `rooms/sendText`, `lib/net.isLocal`.
_ENDS_IN_A_SYMBOL = re.compile(r"[/.][a-z]+[A-Z]\w*$")
_DESCRIBES = re.compile(r"\** ?[-–—:] ")
_FOLDER_NOTE = re.compile(r"[A-Z]+\.md")


@dataclass(frozen=True, slots=True)
class PathClaim(Claim):
    mention: Mention
    base_folder: str  # the folder of the file that the entry mirrors
    named: frozenset[str]  # everything that the entry names
    among_real: bool  # most of the entry's other paths exist

    @property
    def written(self) -> str:
        return self.mention.written

    @property
    def whole_paths(self) -> tuple[str, str]:
        """Read the name from the note's folder, and from the root."""
        return join(self.base_folder, self.name), self.name

    @property
    def style(self) -> Style:
        return self.mention.sentence.style

    @property
    def pointed_at(self) -> bool:
        return bool(_POINTS_AT.search(self.mention.before))

    @property
    def has_several_words(self) -> bool:
        return bool(_OF_SEVERAL_WORDS.search(self.name))

    @property
    def is_folder(self) -> bool:
        return f"{self.written}/" in self.says

    @property
    def is_marked(self) -> bool:
        """Tell a path in backticks or code, or with a closing slash, from "client/server"."""
        return self.mention.is_quoted or self.mention.sentence.is_code or self.is_folder

    @property
    def heads_an_item(self) -> bool:
        """Tell whether it is a folder or a file of code that a list of real ones describes."""
        mention, text = self.mention, self.says
        is_described = not text[: mention.start].strip("* ") and _DESCRIBES.match(text, mention.end)
        is_ours = self.is_folder or language_family(self.name)
        return bool(self.among_real and is_described and is_ours and not _MADE_LATER.search(text))

    @property
    def is_run(self) -> bool:
        return self.style is Style.SHELL and bool(_RUNS.search(self.mention.before))

    def may_shorten(self, path: str) -> bool:
        """Tell whether the name can be a tail of this path, seen from where the note is."""
        folder, note = self.base_folder, name_of(self.ref.file)
        if _FOLDER_NOTE.fullmatch(note) and folder[:1] not in ("", "."):
            return is_within(path, folder) or "/" in self.name
        # Tools keep their own README.md and docs/ in hidden folders.
        is_hidden = path[0] == "." and not is_within(folder, path.partition("/")[0])
        return not is_hidden or path.startswith(".github/") or self.has_several_words

    @property
    def is_surely_a_file_here(self) -> bool:
        """Tell whether the words alone show that it is meant to be in the repository."""
        mention = self.mention
        if mention.is_placeholder or self.is_doubted or self.ref.is_design:
            return False
        if _ENDS_IN_A_SYMBOL.search(self.name) and not self.is_folder:
            return False
        if mention.is_link or self.pointed_at or (self.is_run and "/" not in self.name):
            return True
        # `../a.js` starts at some file of code, and `.tool/a.json` is each user's own.
        if not self.is_marked or self.style is Style.COMMENT or self.written.startswith(".."):
            return False
        if language_family(self.name):
            return self.among_real or self.style is Style.PROSE
        return self.among_real and self.name[0] != "." and not _MADE_LATER.search(self.says)
