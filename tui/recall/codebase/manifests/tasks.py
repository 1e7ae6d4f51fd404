"""The parsers of task runners' files: Makefiles, justfiles, mise.toml and Taskfiles."""

import re
import tomllib
from typing import Any

from recall.codebase.manifests.base import ManifestBuilder, table_at, text_of

_COMMENTS = r"^(?P<above>(?:^#.*\n)*+)"
_MAKE_RULE = (
    rf"{_COMMENTS}(?:^\.PHONY.*\n(?P<below>(?:^#.*\n)*+))?"
    r"(?:^(?P<targets>[^\s#:=][^#:=\n]*)::?(?![:=])(?P<rest>.*)(?P<recipe>(?:\n+\t.*)*))?"
)
_MAKE_TEXT = re.compile(r"(?ms)^define\b.*?(?:^endef\b|\Z)")
_MAKE_DIRECTIVE = re.compile(r"(?:ifn?(?:eq|def)|else|export|vpath)\s+\S|\$\((?:info|error|warn)")
_STRING = r""""[^"\n]*"|'[^'\n]*'"""
_JUST_RECIPE = (
    rf"{_COMMENTS}(?P<attributes>(?:^\[.*\n)*+)(?:^alias +(?P<alias>[\w-]+) *:="
    rf"|^@?(?P<name>[\w-]+)(?P<parameters>(?: (?:{_STRING}|[^:\n\"'])*+)?):(?!=)(?P<needs>.*)"
    r"(?P<recipe>(?:\n+[ \t].*)*))?"
)
_JUST_TEXT = re.compile(r"""(?s):= *('''|\"\"\"|```).*?(?:\1|\Z)""")
# A comment above a rule that is a banner or a section's title.
_TITLE = re.compile(r"(?i)^\S*$|^@|[-=#*~─═]{3}|\b(?:targets?|commands|tasks|recipes)\W*$")


def parse_makefile(manifest: ManifestBuilder) -> None:
    manifest.text = _MAKE_TEXT.sub(_as_blank_lines, _join_continued_lines(manifest.text))
    rules = [
        (found, line + manifest.text.count("\n", found.start(), found.start("targets")))
        for found, line in manifest.matches(_MAKE_RULE)
        if found["targets"] and not _MAKE_DIRECTIVE.match(found["targets"])
        if not re.match(r"[^#;]*=", found["rest"])  # `test: CFLAGS = -g` only sets a variable
    ]
    comments = [found["below"] or found["above"] for found, _ in rules]
    for (found, line), above, following in zip(rules, comments, [*comments[1:], "#"], strict=False):
        # A comment over several rules is their heading, and describes none of them.
        about = found["rest"].partition("#")[2].lstrip("# ") or _description(following and above)
        for target in found["targets"].split():
            if "$" in target or ("%" in target and "." not in target):
                manifest.complete = False
            elif not target.startswith(".") and "%" not in target:
                own = re.sub(rf"^(?:make )?{re.escape(target)} *[:-] +", "", about)
                manifest.add_command("make", target, line, _body(found["recipe"]), own)
    unread_include = r"(?m)^[-s]?include\s+(?!\S*\.(?:mk|env)\s*$)"
    manifest.complete &= not re.search(unread_include, manifest.text)


def parse_justfile(manifest: ManifestBuilder) -> None:
    manifest.text = _JUST_TEXT.sub(_as_blank_lines, _join_continued_lines(manifest.text))
    for found, line in manifest.matches(_JUST_RECIPE):
        if name := found["name"] or found["alias"]:
            attributes = found["attributes"]
            doc = re.search(rf"\bdoc[(:] *({_STRING})", attributes)
            parameters = re.sub(_STRING, "''", found["parameters"] or "").split()
            needs_arguments = any(re.fullmatch(r"\+?\$?[\w-]+", each) for each in parameters)
            manifest.add_command(
                "just",
                name,
                line + (found["above"] + attributes).count("\n"),
                _body(found["recipe"] or found["needs"] or ""),
                doc[1][1:-1] if doc else _description(found["above"]),
                not (found["alias"] or needs_arguments or re.search(r"[\[ ]private", attributes)),
            )
    manifest.complete &= not re.search(r"(?m)^(?:import|mod)\b", manifest.text)


def parse_mise(manifest: ManifestBuilder) -> None:
    add_tasks(manifest, "mise run", table_at(tomllib.loads(manifest.text), "tasks"))


def parse_taskfile(manifest: ManifestBuilder) -> None:
    add_tasks(manifest, "task", table_at(load_yaml(manifest.text), "tasks"))


def add_tasks(manifest: ManifestBuilder, runner: str, tasks: dict[str, Any]) -> None:
    """Add a table of tasks, in each of which mise, Task and Poe have a command or its settings."""
    for name, task in tasks.items():
        settings = table_at(task)
        run = settings.get("run") or settings.get("cmds") or settings.get("cmd") or task
        body = "\n".join(filter(None, map(text_of, run if isinstance(run, list) else [run])))
        about = settings.get("description") or settings.get("desc") or settings.get("help")
        is_hidden = (
            settings.get("hide") is True or text_of(settings.get("internal")).lower() == "true"
        )
        offered = not (is_hidden or "requires" in settings or "*" in name)
        manifest.add_command(runner, name, manifest.line_of(name, "tasks"), body, about, offered)


def load_yaml(text: str) -> dict[str, Any]:
    import yaml

    try:
        return table_at(yaml.load(text, yaml.BaseLoader))
    except yaml.YAMLError as error:
        raise ValueError(error) from error


def _join_continued_lines(text: str) -> str:
    """Join the lines that end in a backslash. Empty lines after them keep the line numbers."""

    def joined(found: re.Match[str]) -> str:
        return re.sub(r"\\\n[ \t]*", "", found[0]) + _as_blank_lines(found)

    return re.sub(r"(?m)^(?:.*\\\n)+.*", joined, text)


def _as_blank_lines(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")


def _body(recipe: str) -> str:
    return "\n".join(line.strip().lstrip("@-") for line in recipe.split("\n") if line.strip())


def _description(comments: str) -> str:
    """Read the comment above a rule. Which part of a longer one describes it cannot be told."""
    text = comments.strip().lstrip("# ")
    return "" if "\n" in text or _TITLE.search(text) else text
