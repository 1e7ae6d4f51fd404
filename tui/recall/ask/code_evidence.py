"""Find evidence in the code: in its manifests, and in one or two files that memory names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from recall.ask.evidence import statements_of
from recall.ask.memory_bank import BankContents, points_at
from recall.ask.project_texts import BANK_FOLDER, dependency_title, is_prose
from recall.ask.question import Question
from recall.ask.statements import MAX_FILES, modified_at
from recall.check.project_state import ProjectState
from recall.codebase.files import FileTree, ProjectReader
from recall.codebase.manifests import (
    DependencyRole,
    Manifest,
    is_package_manifest,
    manifest_paths,
    parse_manifest,
)
from recall.mend.masking import masked_lines
from recall.model.passage import Passage, PassageKind

_MAX_SOURCES = 2
_MAX_PASSAGES = 3
_MAX_MANIFESTS = 2
_PATH = re.compile(r"(?<![\w./@-])[\w./@-]*\.[A-Za-z]\w*")
_IDENTIFIER = re.compile(r"\b(?:[A-Za-z]+(?:_\w+)+|[A-Za-z][a-z]+[A-Z]\w+)")
_IMPORT = re.compile(r"\s*(?:import|from|use|#include|package)\b")
_MAX_LINE_LENGTH = 400


@dataclass(frozen=True, slots=True)
class CodeEvidence:
    """What was read of the code. `passages` are the lines that count as evidence."""

    manifests: Sequence[Manifest] = ()
    passages: Sequence[Passage] = ()


def read_code(
    project: ProjectState,
    bank: BankContents,
    question: Question,
    evidence: Sequence[Passage],
    answered: bool,
) -> CodeEvidence:
    reader = project.reader
    manifests = _top_manifests(reader, project.tree)
    sources = list(_source_lines(project, bank, question, evidence if answered else ()))
    passages = [*_dependency_lines(reader, manifests, question), *sources]
    cited = {passage.location for passage in evidence}
    return CodeEvidence(manifests, [p for p in passages if p.location not in cited][:_MAX_PASSAGES])


def _top_manifests(reader: ProjectReader, tree: FileTree) -> list[Manifest]:
    """Parse the shallowest dependency manifest, and a second if the file budget allows."""
    paths = list(filter(is_package_manifest, manifest_paths(tree)))
    room = max(min(MAX_FILES - _MAX_SOURCES - len(reader.opened), _MAX_MANIFESTS), 1)
    return [parse_manifest(path, reader.read(path)) for path in paths[:room]]


def _dependency_lines(
    reader: ProjectReader, manifests: Sequence[Manifest], question: Question
) -> Iterator[Passage]:
    """Yield the manifest line of each dependency that the question names."""
    asked = {word for term in question.terms for word in term.words}
    for manifest in manifests:
        for found in manifest.dependencies:
            words = set(re.findall(r"[^\W_]+", found.name.casefold()))
            if found.role is not DependencyRole.INDIRECT and words <= asked:
                lines = masked_lines(reader.read(manifest.path) or "")
                if 0 < found.line <= len(lines) and len(lines[found.line - 1]) <= _MAX_LINE_LENGTH:
                    passage = _passage(reader, manifest.path, found.line, lines)
                    yield passage._replace(kind=PassageKind.MANIFEST, title=dependency_title(found))


def _source_lines(
    project: ProjectState, bank: BankContents, question: Question, evidence: Sequence[Passage]
) -> Iterator[Passage]:
    """Yield the best line of each of the first source files that the answer or a route names."""
    reader = project.reader
    wanted = len(reader.opened) + _MAX_SOURCES
    # A file that the answer names in passing is no evidence, nor is what it says of other things.
    said = [each for p in evidence[:1] for each in statements_of(p.text)]
    bearing = " ".join(each for each in said if len(said) < 3 or _subjects_in(question, each))
    routed = " ".join(passage.text for passage in evidence)
    least = min(2, sum(not term.generic for term in question.terms)) or 1
    files = [
        *((path, bearing, least) for path in _cited_files(project, bearing)),
        *((path, routed, 1) for path in _routed_files(project, bank, question)),
    ]
    for path, text, least in files:
        if len(reader.opened) < wanted and path not in reader.opened:
            names = set(_IDENTIFIER.findall(_PATH.sub("", text)))
            lines = masked_lines(reader.read(path) or "")
            scores = [_line_score(line, question, names) for line in lines]
            if (best := max(scores)) >= least:
                yield _passage(reader, path, scores.index(best) + 1, lines)


def _subjects_in(question: Question, text: str) -> int:
    terms = question.terms_in(text) if question.may_be_in(text) else ()
    return sum(not term.generic for term in terms)


def _line_score(line: str, question: Question, names: set[str]) -> int:
    if len(line) > _MAX_LINE_LENGTH or _IMPORT.match(line):
        return 0
    return _subjects_in(question, line) + 2 * len(names.intersection(_IDENTIFIER.findall(line)))


def _cited_files(project: ProjectState, text: str) -> Iterator[str]:
    for written in _PATH.findall(text):
        found = project.paths.ending_in(written.removeprefix("./"))
        if len(found) == 1 and not is_prose(found[0]) and found[0] in project.paths.files:
            yield found[0]


def _routed_files(project: ProjectState, bank: BankContents, question: Question) -> Iterator[str]:
    for target in sorted(bank.routes, key=lambda target: -len(bank.routes[target])):
        if not bank.routes[target] or target.startswith(BANK_FOLDER):
            continue
        found = [path for path in project.tree.files if points_at(target, path)]
        # A target that is not among the project's files is refused by the reader, which says why.
        yield max(found, key=lambda path: len(question.terms_in(path)), default=target)


def _passage(reader: ProjectReader, path: str, line: int, lines: list[str]) -> Passage:
    time = modified_at(reader.root / path)
    return Passage(PassageKind.CODE, path, line, time, "", "", lines[line - 1].strip())
