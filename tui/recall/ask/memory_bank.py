"""Read the files of a memory bank that matter to a question: its index, then where that points."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from recall.ask.project_texts import BANK_FOLDER, file_passages, is_record
from recall.ask.question import Question, QuestionTerm
from recall.ask.statements import Statement, file_statements, file_stem, modified_at
from recall.codebase.files import ProjectReader
from recall.model.passage import Passage, PassageKind
from recall.system.secret_paths import inside, is_secret_path

_INDEXES = (f"{BANK_FOLDER}/MEMORY.md", "MEMORY.md")
# Where the layouts without a MEMORY.md say what the project is and where it stands.
_OVERVIEW_FILES = ("_index", "projectbrief", "brief", "activecontext", "active")
_GENERAL_FILES = ("systempatterns", "patterns", "techcontext", "tech", "progress", "productcontext")
_PROCEDURE_HEADINGS = ("drill-down protocol", "write safety rules")
_ROUTING_HEADING = "routing rules"
_PATH_REFERENCE = re.compile(
    r"""glob\(\s*["']([^"'\n]+)["']|\]\(<?([^()<>#:\n]+)[^()\n]*\)"""
    r"""|`([^`\s()]*[./][^`\s()]+|[^`\s()]+/)`|(?<![^\s|])([\w./-]+\.md)\b"""
)
_TABLE_HEAD = re.compile(r"\|.*\n[-|: ]+")
_MAX_LISTED = 5_000
_MAX_INDEXES = 3
_SMALL_FOLDER = 3  # files, up to which a folder is read without its index
# The rest of the file budget is for manifests and sources, which matter once something is found.
_USUAL_FILES, _MAX_FILES = 7, 9


@dataclass(slots=True)
class BankContents:
    """What was read of a bank.

    `routes` maps each path or glob that an index names to the question's terms on the same line.
    """

    files: list[str]
    statements: list[Statement] = field(default_factory=list)
    routes: dict[str, frozenset[QuestionTerm]] = field(default_factory=dict)
    routing_lines: dict[str, set[int]] = field(default_factory=dict)  # of each file that was read
    unread: list[str] = field(default_factory=list)

    @property
    def files_read(self) -> list[str]:
        return list(self.routing_lines)

    def terms_routed_to(self, path: str) -> frozenset[QuestionTerm]:
        """Return the terms that the indexes route to this file."""
        return frozenset().union(
            *(terms for target, terms in self.routes.items() if points_at(target, path))
        )


def points_at(target: str, path: str) -> bool:
    """Tell whether a route's target, a file, folder or glob, covers a path."""
    if "*" in target:
        pattern = re.escape(target).replace(r"\*\*/", "(?:.*/)?").replace(r"\*", "[^/]*")
        return target.count("*") < 6 and bool(re.fullmatch(pattern, path))
    return path == target or path.startswith(f"{target}/")


def is_listing(path: str) -> bool:
    """Tell whether a file is the index of a bank's folder, which only says where to look."""
    return file_stem(path) == "index" and BANK_FOLDER in Path(path).parts


def read_bank(reader: ProjectReader, question: Question) -> BankContents:
    """Read the index, then the most promising file in turn until the budget is spent."""
    bank = BankContents(sorted(islice(_note_paths(reader.root), _MAX_LISTED)))
    first = [path for path in _INDEXES if os.path.lexists(reader.root / path)]
    if _INDEXES[0] not in first:
        first += [
            path
            for path in bank.files
            if file_stem(path) in _OVERVIEW_FILES and path.count("/") == 1
        ]
    for path in first:
        _read_file(bank, reader, question, path)
    named = {path: question.terms_in(path.removeprefix(BANK_FOLDER)[:-3]) for path in bank.files}
    unread = [path for path in _candidate_files(bank.files) if path not in first]
    while unread and len(reader.opened) < _MAX_FILES:
        if len(reader.opened) >= _USUAL_FILES and _has_match(bank, question):
            break
        best = max(unread, key=lambda path: _priority(bank, path, named[path], reader.opened))
        unread.remove(best)
        _read_file(bank, reader, question, best)
    bank.unread = unread
    return bank


def _candidate_files(files: list[str]) -> Iterator[str]:
    """Leave out the archive, and the index of a folder that is as cheap to read whole."""
    sizes = Counter(map(posixpath.dirname, files))
    for path in files:
        needless = (
            file_stem(path) == "index" and 1 < sizes[posixpath.dirname(path)] <= _SMALL_FOLDER
        )
        if "/archive/" not in path and not needless:
            yield path


def _has_match(bank: BankContents, question: Question) -> bool:
    texts = (" ".join((*statement.headings, statement.claim)) for statement in bank.statements)
    found = map(question.terms_in, filter(question.may_be_in, texts))
    return any(2 * len(terms) > len(question.terms) for terms in found) or any(
        map(bank.terms_routed_to, {statement.path for statement in bank.statements})
    )


def _priority(
    bank: BankContents, path: str, in_name: frozenset[QuestionTerm], opened: list[str]
) -> tuple[int, int, str]:
    """Rank a file by the terms that lead to it, then by its kind.

    Among equals the last name wins, which is the newest of dated or numbered files.
    """
    terms = in_name | bank.terms_routed_to(path)
    if file_stem(path) == "index":
        indexes_read = sum(file_stem(other) == "index" for other in opened)
        return (len(terms), 2, path) if indexes_read < _MAX_INDEXES else (-1, 0, path)
    if terms or file_stem(path) in _GENERAL_FILES:
        return len(terms), 1 if terms else 3, path
    return 0, int(path in bank.routes), path


def _read_file(bank: BankContents, reader: ProjectReader, question: Question, path: str) -> None:
    """Add a file's statements to the bank and, if it is an index, its routes."""
    is_index = file_stem(path) in ("memory", "index", "_index")
    if (text := reader.read(path)) is None:
        return
    hidden = bank.routing_lines[path] = set()
    for statement in file_statements(reader.root, path, text):
        headings = [heading.casefold() for heading in statement.headings]
        lines = range(statement.line, statement.line + statement.raw.count("\n") + 1)
        if any(heading.startswith(_PROCEDURE_HEADINGS) for heading in headings):
            hidden.update(lines)
            continue
        targets = list(_referenced_paths(reader.root, path, statement.raw)) if is_index else []
        for target in targets:
            terms = question.terms_in(_PATH_REFERENCE.sub(" ", statement.raw))
            bank.routes[target] = bank.routes.get(target, frozenset()) | terms
        # A line that only says where to look is no evidence.
        routing = any(heading.startswith(_ROUTING_HEADING) for heading in headings)
        listing = targets and (
            file_stem(path) != "memory" or statement.raw.lstrip("-* ")[:1] == "["
        )
        if routing or listing:
            hidden.update(lines)
        else:
            bank.statements.append(statement)


def bank_passages(reader: ProjectReader, bank: BankContents) -> Iterator[Passage]:
    """Split the notes that were read, without the lines that only say where to look.

    The words that route to a note on one subject describe all of it, unless it has them itself.
    """
    for path, lines in bank.routing_lines.items():
        written = (reader.read(path) or "").split("\n")
        text = "\n".join("" if n in lines else line for n, line in enumerate(written, 1))
        routed = [term.word for term in bank.terms_routed_to(path) if path.count("/") > 2]
        about = " ".join(word for word in routed if word not in text.casefold())
        kind = PassageKind.RECORD if is_record(path) else PassageKind.MEMORY
        kind = PassageKind.DECISION if "decision" in path.lower() else kind
        for passage in file_passages(path, text, modified_at(reader.root / path), kind):
            if not _TABLE_HEAD.fullmatch(passage.text):
                yield passage._replace(above=f"{passage.above}\n{about}")


def _referenced_paths(root: Path, index: str, text: str) -> Iterator[str]:
    """Yield a line's paths from the project's root. An index may write them from its own folder."""
    for found in _PATH_REFERENCE.finditer(text):
        written = unquote(found[found.lastindex or 0]).replace("\\", "/").strip()
        starts = (posixpath.dirname(index), "", BANK_FOLDER)
        paths = [posixpath.normpath(posixpath.join(start, written)) for start in starts]
        if "*" in written:
            yield from paths
        else:
            yield next((path for path in paths if os.path.lexists(root / path)), paths[1])


def _note_paths(root: Path) -> Iterator[str]:
    if inside(root, BANK_FOLDER) is None:
        return
    for folder, _, names in os.walk(root / BANK_FOLDER):
        relative = Path(folder).relative_to(root).as_posix()
        notes = (f"{relative}/{name}" for name in names if name.lower().endswith(".md"))
        yield from (path for path in notes if not is_secret_path(path))
