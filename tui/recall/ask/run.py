"""Answer a question: gather evidence, check it against the code, and list what remains open."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import filterfalse
from pathlib import Path

from recall.ask import evidence, remembered
from recall.ask.answer import Answer, OpenQuestion
from recall.ask.cache import with_passages
from recall.ask.cached_history import CachedHistory
from recall.ask.checking import AnswerChecker
from recall.ask.code_evidence import CodeEvidence, read_code
from recall.ask.memory_bank import BankContents, bank_passages, read_bank
from recall.ask.overview import find_statements, make_overview
from recall.ask.project_texts import BANK_FOLDER, introduction, readable_files
from recall.ask.question import Intent, Question, QuestionTerm
from recall.ask.ranking import RankedPassage, rank
from recall.ask.statements import MAX_FILE_BYTES, MAX_FILES
from recall.check.project_state import ProjectState
from recall.codebase.files import FileTree, ProjectReader
from recall.model.conflict import Conflict, ConflictType, Trust, worst_first
from recall.model.errors import InvalidInput
from recall.model.passage import Passage
from recall.model.progress import Progress
from recall.model.secrets import mask
from recall.model.text import one_line, shorten, storable
from recall.model.view import Filters
from recall.search.query import check_length
from recall.store import projects
from recall.store.connection import Database
from recall.system.secret_paths import openable
from recall.text.overlap import normalized
from recall.text.terms import UNSPACED_RUN

_MAX_EVIDENCE = 8
_LEADING = 3  # pieces of evidence, which are given whole
# Evidence needs this share of the best score: a leading piece, and a later one.
_FAIR, _STRONG = 0.3, 0.6
_MAX_OPEN_QUESTIONS = 5
_NO_FOLDER = "recall:"  # the path to suggest when only the store can be asked


def ask(
    db: Database,
    question: str,
    filters: Filters,
    root: Path | None,
    progress: Progress | None = None,
) -> Answer:
    """Answer from the store and, given the project's `root`, its files. Count no access."""
    if not question.strip():
        raise InvalidInput("The question is empty: say what you want to know.")
    check_length(question, "question")
    name, progress = _project_name(db, filters, root), progress or Progress()
    asked = Question(mask(storable(question)).text, name)
    reader = ProjectReader(root.resolve(), MAX_FILES, MAX_FILE_BYTES) if root else None
    history = CachedHistory(reader.root, progress) if reader else None
    project = ProjectState(reader, progress, history) if reader else None
    tree = project.tree if project else None
    bank = read_bank(reader, asked) if reader else BankContents([])
    mirrors = remembered.Mirrors(db, reader.root if reader else None)
    chosen = _choose(_ranked(db, asked, filters, project, bank, mirrors, progress))
    cited = [each.passage for each in chosen]
    answered = bool(chosen) and chosen[0].answers
    code = read_code(project, bank, asked, cited, answered) if project else CodeEvidence()
    chosen = chosen[: _MAX_EVIDENCE - len(code.passages)]
    cited = cited[: len(chosen)]

    if history:
        history.prepare()
    checker = AnswerChecker(db, project, name)
    stated = [each for each in bank.statements if not mirrors.is_withdrawn(each.path, each.line)]
    statements = find_statements(db, filters, asked, name, stated)
    readme = introduction(tree) if tree and not statements.purpose else ""
    of_each = [
        *checker.of_passages(cited, answered and asked.intent is Intent.HOW),
        *([] for _ in code.passages),
    ]
    conflicts = sorted({each for found in of_each for each in found}, key=worst_first)
    covered = frozenset().union(
        *(each.terms for each in chosen), *(asked.terms_in(p.whole) for p in code.passages)
    )
    sources = (*cited, *code.passages)
    return Answer(
        overview=make_overview(
            name, statements, code.manifests, readme, checker.of_statements(statements.to_check)
        ),
        evidence=tuple(
            evidence.cite(asked, passage, number, whole=answered < number <= _LEADING)
            for number, passage in enumerate(sources, 1)
        ),
        conflicts=tuple(conflicts),
        open_questions=_open_questions(asked, covered, conflicts, bank, reader, tree),
        opened=tuple(reader.opened) if reader else (),
        skipped=tuple(f"{path} {why}" for path, why in reader.skipped.items()) if reader else (),
        sources=sources,
        contradictions=tuple(
            tuple(each for each in found if each.type is ConflictType.STALE) for found in of_each
        ),
        answered=answered,
    )


def _ranked(
    db: Database,
    question: Question,
    filters: Filters,
    project: ProjectState | None,
    bank: BankContents,
    mirrors: remembered.Mirrors,
    progress: Progress,
) -> list[RankedPassage]:
    """Rank the passages of all sources together. No doc or commit passes a filter such as a tag."""
    if not question.terms:
        return []
    is_narrowed = replace(filters, within=None) != Filters(scope=filters.scope)
    tree = project.tree if project and not is_narrowed else None
    root = project.root if project else None
    files = [*filterfalse(mirrors.holds_purged, readable_files(tree) if tree else ())]
    read = {*filterfalse(mirrors.holds_purged, bank.files_read), *files}
    more = [
        *(bank_passages(project.reader, bank) if project else ()),
        *remembered.entry_passages(db, question, filters, root, read),
        *remembered.conversation_passages(db, question, filters),
    ]
    ranking = partial(rank, question=question, more=more, admit=mirrors.attach)
    return with_passages(root if tree else None, files, mirrors.quotes_purged, progress, ranking)


def _choose(ranked: Sequence[RankedPassage]) -> list[RankedPassage]:
    """Take the best passages, each text once. If none answers, take only the nearest few."""
    chosen: list[RankedPassage] = []
    for found in ranked:
        is_good = found.score >= ranked[0].score * (_FAIR if len(chosen) < _LEADING else _STRONG)
        if is_good and not any(_is_repeat(found.passage, each.passage) for each in chosen):
            chosen.append(found)
    return chosen[: _MAX_EVIDENCE if chosen and chosen[0].answers else _LEADING]


def _is_repeat(later: Passage, earlier: Passage) -> bool:
    said = normalized(later.text or later.title)
    return said == normalized(earlier.text) or (
        len(said) > 30 and said in normalized(earlier.whole)
    )


def _project_name(db: Database, filters: Filters, root: Path | None) -> str | None:
    if filters.scope.project:
        return projects.canonical(db, filters.scope.project)
    return projects.identify(db, root).name if root else None


def _open_questions(
    question: Question,
    covered: frozenset[QuestionTerm],
    conflicts: Sequence[Conflict],
    bank: BankContents,
    reader: ProjectReader | None,
    tree: FileTree | None,
) -> tuple[OpenQuestion, ...]:
    """List the terms without evidence, the promising unread files and the unsettled conflicts."""
    found = []
    # Pairs of characters are not words, and many straddle two, so they are no gap by themselves.
    missing = [t for t in question.terms if t not in covered and not UNSPACED_RUN.match(t.word)]
    missing = [term for term in missing if not term.generic]
    if not covered:
        asked = shorten(one_line(question.text), 200)
        found.append(OpenQuestion(asked, _suggested_path(question, question.terms, bank, tree)))
    elif missing:
        words = ", ".join(f"'{term.word}'" for term in missing[:5])
        gap = f"What about {words}, which the evidence does not mention?"
        found.append(OpenQuestion(gap, _suggested_path(question, missing, bank, tree)))
    found += _unread_file_questions(bank, reader) if reader else ()
    found += [
        _conflict_question(conflict)
        for conflict in conflicts
        if conflict.trust_source is Trust.HUMAN
    ]
    return tuple(found[:_MAX_OPEN_QUESTIONS])


def _conflict_question(conflict: Conflict) -> OpenQuestion:
    unclear = conflict.type is ConflictType.AMBIGUOUS
    question = "Where in the code is this" if unclear else "Is this still true"
    path = re.sub(r":\d+$", "", conflict.source_path or conflict.memory_path)
    return OpenQuestion(f'{question}: "{conflict.memory_says}"?', path)


def _unread_file_questions(bank: BankContents, reader: ProjectReader) -> Iterator[OpenQuestion]:
    for path, reason in reader.skipped.items():
        is_note = path in bank.files or bank.terms_routed_to(path)
        if is_note and openable(reader.root, path) and "limit" not in reason:
            yield OpenQuestion(f"{path} {reason} and was skipped: what does it say?", path)
    for path in filter(bank.terms_routed_to, bank.unread):
        if path not in reader.opened and openable(reader.root, path):
            yield OpenQuestion(f"{path} is past the limit of files: what does it say?", path)


def _suggested_path(
    question: Question, terms: Sequence[QuestionTerm], bank: BankContents, tree: FileTree | None
) -> str:
    """Pick the file whose name or route has the most terms, else the bank, README or code."""
    if tree is None:
        return _NO_FOLDER
    files = dict.fromkeys((*bank.files, *tree.files))
    near = list(filter(question.may_be_in, files))
    near += [target for target in bank.routes if target in files]

    def term_count(path: str) -> int:
        return len((question.terms_in(path) | bank.terms_routed_to(path)).intersection(terms))

    named = filter(term_count, near[:2_000])
    for path in sorted(named, key=lambda path: (-term_count(path), len(path))):
        if openable(tree.root, path):
            return path
    if bank.files:
        return f"{BANK_FOLDER}/"
    if "README.md" in files:
        return "README.md"
    folders = Counter(path.partition("/")[0] + "/" for path in tree.files if "/" in path)
    return max(folders, key=folders.__getitem__, default=".")
