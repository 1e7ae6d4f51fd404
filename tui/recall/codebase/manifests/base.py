"""What a manifest declares, and the builder that each format's parser fills in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from recall.codebase.paths import is_within
from recall.text.json_values import as_string, as_table

_REQUIREMENT = re.compile(
    r"\s*([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*(?:$|@|;|\(?([<>=!~][^;)]*))"
)


class DependencyRole(StrEnum):
    MAIN = "main"
    DEV = "dev"
    OPTIONAL = "optional"
    INDIRECT = "indirect"
    RUNTIME = "runtime"  # node, python, go, ... themselves


@dataclass(frozen=True, slots=True)
class Dependency:
    """A dependency. `version` is as written, such as `^18.2.0` or `>=2,<3`, and may be empty."""

    name: str
    version: str
    role: DependencyRole
    path: str
    line: int

    def provides(self, package: str) -> bool:
        """Tell whether an import comes from it: `yaml` from `pyyaml`, or a Go module's folder."""
        name, wanted = (text.lower().replace("_", "-") for text in (self.name, package))
        spellings = (wanted, f"py{wanted}", f"{wanted}-py", f"python-{wanted}")
        return name in spellings or is_within(package, self.name)


@dataclass(frozen=True, slots=True)
class ManifestCommand:
    """A script, target or task. `runner` is typed before its name, such as `npm run` or `make`.

    `body` is all that it runs, and `description` is its author's comment. One that is not
    `offered` is private, an alias, or cannot be run without arguments.
    """

    runner: str
    name: str
    path: str
    line: int
    body: str
    description: str = ""
    offered: bool = True

    @property
    def invocation(self) -> str:
        return f"{self.runner} {self.name}"


@dataclass(slots=True)
class Manifest:
    """A parsed manifest. It is not `complete` if it is malformed or computes some names."""

    path: str
    ecosystem: str
    name: str = ""
    description: str = ""
    version: str = ""
    dependencies: list[Dependency] = field(default_factory=list)
    commands: list[ManifestCommand] = field(default_factory=list)
    package_manager: str = ""  # the one that a package.json asks for
    complete: bool = True

    def declared(self, role: DependencyRole) -> list[Dependency]:
        return [each for each in self.dependencies if each.role is role]


@dataclass(slots=True)
class ManifestBuilder(Manifest):
    """A manifest with its text, and the methods by which a parser fills it in."""

    text: str = ""

    def set_metadata(self, table: dict[str, Any]) -> None:
        self.name = self.name or text_of(table.get("name"))
        self.description = self.description or text_of(table.get("description"))
        self.version = self.version or text_of(table.get("version"))

    def add_dependency(self, name: str, version: Any, role: DependencyRole, line: int) -> None:
        written = version.get("version") if isinstance(version, dict) else version
        self.dependencies.append(Dependency(name, text_of(written), role, self.path, line))

    def add_table(self, table: Any, section: str, role: DependencyRole) -> None:
        """Add the dependencies in a table of names and versions."""
        for name, version in table_at(table).items():
            own_role = DependencyRole.RUNTIME if name in ("python", "php") else role
            self.add_dependency(name, version, own_role, self.line_of(name, section))

    def add_runtime(self, name: str, table: dict[str, Any], key: str) -> None:
        if version := text_of(table.get(key)):
            self.add_dependency(name, version, DependencyRole.RUNTIME, self.line_of(key))

    def add_requirements(
        self, requirements: Any, role: DependencyRole, line: int | None = None
    ) -> None:
        """Add a list of Python requirements, such as `name[extra]>=1; marker`."""
        for written in requirements if isinstance(requirements, list) else ():
            if isinstance(written, str) and (found := _REQUIREMENT.match(written)):
                self.add_dependency(found[1], found[2], role, line or self.line_of(written.strip()))

    def add_command(
        self, runner: str, name: str, line: int, body: str, about: Any = "", offered: bool = True
    ) -> None:
        offered = offered and not name.startswith("_")
        command = ManifestCommand(runner, name, self.path, line, body, text_of(about), offered)
        self.commands.append(command)

    def line_of(self, key: str, section: str = "") -> int:
        """Find the line of a key or a whole string, since the parsers keep no positions."""
        offset = self._offset(key, self._offset(section)) or self._offset(key)
        return self.text.count("\n", 0, offset) + 1

    def matches(self, pattern: str) -> Iterator[tuple[re.Match[str], int]]:
        """Yield each match of a pattern with its line number."""
        line, counted = 1, 0
        for found in re.finditer(pattern, self.text, re.MULTILINE):
            line += self.text.count("\n", counted, found.start())
            counted = found.start()
            yield found, line

    def _offset(self, key: str, start: int = 0) -> int:
        """Find where a key stands as a whole word, or return 0."""
        while (at := self.text.find(key, start)) >= 0 and key:
            end = at + len(key)
            if self.text[at - 1 : at] in "\"'\n\t [.(" and self.text[end : end + 1] in "\"'\n =].:":
                return at
            start = end
        return 0


def table_at(value: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = as_table(value).get(key)
    return as_table(value)


def text_of(value: Any) -> str:
    return as_string(value).strip()
