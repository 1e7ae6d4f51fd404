"""English words that programmers use for one another."""

from recall.text.terms import stem

_SYNONYM_GROUPS = (
    "auth authentication authenticate login",
    "db database",
    "config configuration settings",
    "dev development",
    "env environment",
    "deps dependencies",
    "docs documentation",
    "dir directory",
    "postgres postgresql",
    "mongo mongodb",
    "k8s kubernetes",
    "js javascript",
    "ts typescript",
    "deploy deployment",
    "tech technology",
    "license licence",
)
# Words that a developer uses for one another, though they are not the same. They count for less.
_NEAR_GROUPS = (
    "remove drop delete eliminate deprecate retire",
    "switch migrate move replace instead swap",
    "stop prevent avoid disable skip suppress block",
    "enable activate allow",
    "change modify update edit customize override",
    "start launch run execute",
    "add create introduce new",
    "build generate compile",
    "store save keep persist",
    "fail break crash error exception",
    "check verify validate",
    "limit cap maximum max",
    "minimum oldest lowest least",
    "require need must prerequisite",
    "folder directory",
    "route endpoint",
    "setting option flag variable",
    "ticket issue task",
    "vendor provider",
    "backup dump",
    "password secret credential",
    "show display see print view",
    "fetch pull download import",
    "parallel concurrent simultaneous",
    "fast slow performance speed",
    "release publish",
    "location locate path",
    "single one specific individual",
    "input parameter argument",
    "precedence priority win override",
    "image photo picture",
    "llm ai model",
)
_NEAR: dict[str, list[str]] = {}
for _words in map(str.split, _NEAR_GROUPS):
    for _word in _words:
        _NEAR.setdefault(stem(_word), []).extend(_words)
_SYNONYMS = {stem(word): words for words in map(str.split, _SYNONYM_GROUPS) for word in words}


def synonyms(word: str) -> list[str]:
    """List the word and its other names, such as `db` and `database`."""
    return _SYNONYMS.get(stem(word), [word])


def near_words(word: str) -> list[str]:
    return _NEAR.get(stem(word), [])
