"""Answer a question: gather evidence, check it against the code, and list what remains open."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from recall.ask import evidence
from recall.ask.answer import Answer, OpenQuestion
from recall.ask.code_evidence import CodeEvidence, read_code
from recall.ask.evidence import PassageMatch, match_passage
from recall.ask.memory_bank import FOLDER, BankContents, is_listing, read_bank
from recall.ask.overview import find_statements, make_overview
from recall.ask.passages import MAX_FILE_BYTES, MAX_FILES, Passage, entry_passages
from recall.ask.question import Question, QuestionTerm
from recall.check.run import check_entries
from recall.codebase.files import FileTree, ProjectReader
from recall.model import times
from recall.model.conflict import Conflict, ConflictKind, ConflictType, Trust, worst_first
from recall.model.entry import Entry, Origin
from recall.model.errors import InvalidInput
from recall.model.links import SUPERSEDES
from recall.model.secrets import mask
from recall.model.text import one_line, shorten, storable
from recall.model.view import Filters, View
from recall.search.engine import search
from recall.search.query import check_length
from recall.store import conflicts as findings
from recall.store import entries, graph, projects
from recall.store.connection import Database
from recall.system.secret_paths import openable
from recall.text.terms import UNSPACED_RUN

_MAX_HITS = 30
_MAX_SUPERSEDES_CHAIN = 10
_MAX_OPEN_QUESTIONS = 5
_NO_FOLDER = "recall:"  # the path to suggest when only the store can be asked


def ask(db: Database, question: str, filters: Filters, root: Path | None) -> Answer:
    """Answer from the store and, given the project's `root`, its files. Count no access."""
    asked, hits = _search(db, question, filters)
    reader = ProjectReader(root.resolve(), MAX_FILES, MAX_FILE_BYTES) if root else None
    bank = read_bank(reader, asked) if reader else BankContents([])
    matches = [*_bank_matches(asked, bank), *_store_matches(db, asked, hits, filters, reader)]
    chosen = evidence.choose(asked, matches)
    code = read_code(reader, bank, asked, [m.passage for m in chosen]) if reader else CodeEvidence()
    chosen = chosen[: evidence.MAX_EVIDENCE - len(code.passages)]
    cited = [found.passage for found in chosen]

    name = _project_name(db, filters, root)
    statements = find_statements(db, filters, asked, name, bank.passages)
    all_conflicts = _conflicts(db, [*statements.passages, *cited], reader, name)
    conflicts = [conflict for conflict in all_conflicts if _is_relevant(asked, cited, conflict)]
    covered = frozenset().union(
        *(found.terms for found in chosen),
        *(asked.terms_in(passage.claim) for passage in code.passages),
    )
    numbered = enumerate([*cited, *code.passages], 1)
    return Answer(
        overview=make_overview(name, statements, code.manifests, all_conflicts),
        evidence=tuple(evidence.cite(asked, passage, number) for number, passage in numbered),
        conflicts=tuple(conflicts),
        open_questions=_open_questions(asked, covered, conflicts, bank, reader, code.tree),
        opened=tuple(reader.opened) if reader else (),
        skipped=tuple(f"{path} {why}" for path, why in reader.skipped.items()) if reader else (),
        entry_ids=tuple(dict.fromkeys(passage.entry.id for passage in cited if passage.entry)),
    )


def _search(db: Database, text: str, filters: Filters) -> tuple[Question, list[int]]:
    """Parse the question, and list the ids of the entries that a search for it finds."""
    if not text.strip():
        raise InvalidInput("The question is empty: say what you want to know.")
    check_length(text, "question")
    asked = Question(mask(storable(text)).text)
    if not asked.terms:
        return asked, []
    results = search(db, View(asked.query, filters), limit=0)
    if results.corrected:
        asked.add_corrections(results.corrected)
    return asked, results.ids(db, 0, _MAX_HITS)


def _bank_matches(question: Question, bank: BankContents) -> Iterator[PassageMatch]:
    """Match the bank's passages.

    The terms that route to a note on one subject count for all of it, unless it has them itself.
    """
    for path, passages in groupby(bank.passages, key=lambda passage: passage.path):
        found = [match_passage(question, passage, frozenset()) for passage in passages]
        routed = bank.terms_routed_to(path).difference(*(each.terms for each in found))
        if routed and found[0].passage.on_one_subject:
            found = [match_passage(question, each.passage, routed) for each in found]
        yield from found


def _store_matches(
    db: Database,
    question: Question,
    hits: list[int],
    filters: Filters,
    reader: ProjectReader | None,
) -> Iterator[PassageMatch]:
    """Match these entries' passages, or their successors'. Skip mirrors of files already read."""
    root = reader.root if reader else None
    read = {str((reader.root / path).resolve()) for path in reader.opened} if reader else set()
    for hit in entries.many(db, hits, MAX_FILE_BYTES):
        entry = _successor(db, hit, filters)
        mirrored = entry.origin.path if entry and entry.origin and entry.mirrored else ""
        if entry is None or mirrored in read or is_listing(mirrored):
            continue
        context = entry.tags if entry is hit else (*entry.tags, hit.topic, hit.summary)
        above = question.terms_in(" ".join(context))
        yield from (
            match_passage(question, passage, above) for passage in entry_passages(entry, root)
        )


def _successor(db: Database, entry: Entry, filters: Filters) -> Entry | None:
    """Follow `supersedes` links to the current entry. Return None if the filters exclude it."""
    for _ in range(_MAX_SUPERSEDES_CHAIN):
        if not entry.superseded:
            return entry
        links = graph.links_touching(db, [entry.id])
        newer = {link.source_id for link in links if link.relation_type == SUPERSEDES} - {entry.id}
        ids = entries.matching_ids(db, replace(filters, ids=tuple(newer)), limit=1)
        if not ids:
            return None
        (entry,) = entries.many(db, ids, MAX_FILE_BYTES)
    return None


def _project_name(db: Database, filters: Filters, root: Path | None) -> str | None:
    if filters.scope.project:
        return projects.canonical(db, filters.scope.project)
    return projects.identify(db, root).name if root else None


def _conflicts(
    db: Database, passages: Sequence[Passage], reader: ProjectReader | None, project: str | None
) -> list[Conflict]:
    """Check the passages within the file budget, and add what the last full check left open."""
    stored = {p.entry.id: p.entry for p in passages if p.entry}
    unsaved = dict.fromkeys(passage for passage in passages if not passage.entry)
    from_files = [_as_entry(passage, reader.root, project) for passage in unsaved if reader]
    found = [conflict for entry_id in stored for conflict in findings.for_entry(db, entry_id)]
    found += check_entries([*stored.values(), *from_files], reader, db)
    unique = {(conflict.entry_id, conflict.key): conflict for conflict in found}
    return sorted(unique.values(), key=worst_first)


def _is_relevant(question: Question, cited: Sequence[Passage], conflict: Conflict) -> bool:
    """Tell whether a conflict is about a sentence that is cited or asked about."""
    about = [passage for passage in cited if passage.is_subject_of(conflict)]
    if conflict.kind is ConflictKind.CONTRADICTION and not about:
        return any(passage.is_other_side_of(conflict) for passage in cited)
    return any(
        passage.entry is None
        or conflict.memory_says.strip("…") in passage.raw
        or question.terms_in(f"{passage.entry.topic} {conflict.memory_says}")
        for passage in about
    )


def _as_entry(passage: Passage, root: Path, project: str | None) -> Entry:
    """Wrap a passage for the check. The topic has every heading, since "Roadmap" marks a plan."""
    heading = " › ".join(passage.headings) or Path(passage.path).stem
    written = times.to_stamp(passage.mtime)
    return Entry(
        id=0,
        topic=heading,
        summary=passage.claim,
        project_id=project,
        category="focus" if "focus" in heading.casefold() else None,
        origin=Origin("memory-bank", str(root / passage.path), passage.line),
        created_at=written,
        updated_at=written,
    )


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
        if openable(reader.root, path) and "limit" not in reason:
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
    # Looking for the stems first spares analysing every name in a large project.
    starts = {stem[:4] for term in terms for stem in term.stems}
    near = [path for path in files if any(start in path.lower() for start in starts)]
    near += [target for target in bank.routes if target in files]

    def term_count(path: str) -> int:
        return len((question.terms_in(path) | bank.terms_routed_to(path)).intersection(terms))

    named = filter(term_count, near[:2_000])
    for path in sorted(named, key=lambda path: (-term_count(path), len(path))):
        if openable(tree.root, path):
            return path
    if bank.files:
        return f"{FOLDER}/"
    if "README.md" in files:
        return "README.md"
    folders = Counter(path.partition("/")[0] + "/" for path in tree.files if "/" in path)
    return max(folders, key=folders.__getitem__, default=".")
