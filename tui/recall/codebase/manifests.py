"""The dependencies and commands that a project's manifests declare: package.json, a Makefile...

Each format has a small parser, and none of them runs the project's code.
"""

import ast
import configparser
import json
import re
import tomllib
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from recall.codebase.files import FileTree, read_text
from recall.codebase.paths import is_vendored, is_within
from recall.text.json_values import as_string, as_table

_REQUIREMENT = re.compile(
    r"\s*([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*(?:$|@|;|\(?([<>=!~][^;)]*))"
)
_FOR_DEVELOPMENT = re.compile(r"dev|test|lint|docs?\b|typing", re.IGNORECASE)


class DependencyRole(StrEnum):
    MAIN = "main"
    DEV = "dev"
    OPTIONAL = "optional"
    INDIRECT = "indirect"
    RUNTIME = "runtime"  # node, python, go, ... themselves


_MAIN, _DEV = DependencyRole.MAIN, DependencyRole.DEV
_OPTIONAL, _RUNTIME = DependencyRole.OPTIONAL, DependencyRole.RUNTIME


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
    """A script or target. `runner` is `npm run`, `make`, `just` or `composer`."""

    runner: str
    name: str
    path: str
    line: int
    body: str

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
    complete: bool = True

    def declared(self, role: DependencyRole) -> list[Dependency]:
        return [each for each in self.dependencies if each.role is role]


@dataclass(slots=True)
class _ManifestBuilder(Manifest):
    """A manifest with its text, and the methods by which a parser fills it in."""

    text: str = ""

    def set_metadata(self, table: dict[str, Any]) -> None:
        self.name = self.name or _text(table.get("name"))
        self.description = self.description or _text(table.get("description"))
        self.version = self.version or _text(table.get("version"))

    def add_dependency(self, name: str, version: Any, role: DependencyRole, line: int) -> None:
        written = version.get("version") if isinstance(version, dict) else version
        self.dependencies.append(Dependency(name, _text(written), role, self.path, line))

    def add_table(self, table: Any, section: str, role: DependencyRole) -> None:
        """Add the dependencies in a table of names and versions."""
        for name, version in _table(table).items():
            own_role = _RUNTIME if name in ("python", "php") else role
            self.add_dependency(name, version, own_role, self.line_of(name, section))

    def add_runtime(self, name: str, table: dict[str, Any], key: str) -> None:
        if version := _text(table.get(key)):
            self.add_dependency(name, version, _RUNTIME, self.line_of(key))

    def add_requirements(
        self, requirements: Any, role: DependencyRole, line: int | None = None
    ) -> None:
        """Add a list of Python requirements, such as `name[extra]>=1; marker`."""
        for written in requirements if isinstance(requirements, list) else ():
            if isinstance(written, str) and (found := _REQUIREMENT.match(written)):
                self.add_dependency(found[1], found[2], role, line or self.line_of(written.strip()))

    def add_command(self, runner: str, name: str, line: int, body: str) -> None:
        self.commands.append(ManifestCommand(runner, name, self.path, line, body))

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


def _table(value: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = as_table(value).get(key)
    return as_table(value)


def _text(value: Any) -> str:
    return as_string(value).strip()


def _role_of(group: str, otherwise: DependencyRole) -> DependencyRole:
    return _DEV if _FOR_DEVELOPMENT.search(group) else otherwise


def _parse_json_package(
    manifest: _ManifestBuilder, runner: str, sections: dict[str, DependencyRole]
) -> None:
    package = _table(json.loads(manifest.text))
    manifest.set_metadata(package)
    for section, role in sections.items():
        manifest.add_table(package.get(section), section, role)
    for name, body in _table(package, "scripts").items():
        manifest.add_command(runner, name, manifest.line_of(name, "scripts"), _text(body))


def _parse_package_json(manifest: _ManifestBuilder) -> None:
    sections = {
        "dependencies": _MAIN,
        "devDependencies": _DEV,
        "peerDependencies": _OPTIONAL,
        "optionalDependencies": _OPTIONAL,
        "engines": _RUNTIME,
    }
    _parse_json_package(manifest, "npm run", sections)


def _parse_composer_json(manifest: _ManifestBuilder) -> None:
    _parse_json_package(manifest, "composer", {"require": _MAIN, "require-dev": _DEV})


def _parse_pyproject(manifest: _ManifestBuilder) -> None:
    document = tomllib.loads(manifest.text)
    project, poetry = _table(document, "project"), _table(document, "tool", "poetry")
    manifest.set_metadata(project)
    manifest.set_metadata(poetry)
    manifest.add_runtime("python", project, "requires-python")
    manifest.add_requirements(project.get("dependencies"), _MAIN)
    for group, requirements in _table(project, "optional-dependencies").items():
        manifest.add_requirements(requirements, _role_of(group, _OPTIONAL))
    for requirements in (
        *_table(document, "dependency-groups").values(),
        *_table(document, "tool", "pdm", "dev-dependencies").values(),
        _table(document, "tool", "uv").get("dev-dependencies"),
        _table(document, "build-system").get("requires"),
    ):
        manifest.add_requirements(requirements, _DEV)
    manifest.add_table(poetry.get("dependencies"), "poetry.dependencies", _MAIN)
    manifest.add_table(poetry.get("dev-dependencies"), "poetry.dev-dependencies", _DEV)
    for group, table in _table(poetry, "group").items():
        manifest.add_table(_table(table, "dependencies"), f"{group}.dependencies", _DEV)


def _parse_pipfile(manifest: _ManifestBuilder) -> None:
    document = tomllib.loads(manifest.text)
    manifest.add_runtime("python", _table(document, "requires"), "python_version")
    manifest.add_table(document.get("packages"), "packages", _MAIN)
    manifest.add_table(document.get("dev-packages"), "dev-packages", _DEV)


def _parse_setup_cfg(manifest: _ManifestBuilder) -> None:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(manifest.text)
    sections = {name: dict(parser[name]) for name in parser.sections()}
    options = _table(sections, "options")
    manifest.set_metadata(_table(sections, "metadata"))
    manifest.add_runtime("python", options, "python_requires")
    manifest.add_requirements(options.get("install_requires", "").split("\n"), _MAIN)
    for group, requirements in _table(sections, "options.extras_require").items():
        manifest.add_requirements(requirements.split("\n"), _role_of(group, _OPTIONAL))


def _parse_setup_py(manifest: _ManifestBuilder) -> None:
    with warnings.catch_warnings(action="ignore"):
        module = ast.parse(manifest.text)
    arguments: dict[str, Any] = {}
    for node in ast.walk(module):
        if isinstance(node, ast.keyword) and node.arg:
            try:
                arguments.setdefault(node.arg, ast.literal_eval(node.value))
            except (ValueError, TypeError):
                manifest.complete &= "require" not in node.arg
    manifest.set_metadata(arguments)
    manifest.add_runtime("python", arguments, "python_requires")
    manifest.add_requirements(arguments.get("install_requires"), _MAIN)
    for group, requirements in _table(arguments, "extras_require").items():
        manifest.add_requirements(requirements, _role_of(str(group), _OPTIONAL))


def _parse_requirements(manifest: _ManifestBuilder) -> None:
    role = _role_of("/".join(manifest.path.split("/")[-2:]), _MAIN)
    for number, line in enumerate(manifest.text.split("\n"), 1):
        manifest.add_requirements([re.split(r"\s#|\s--|\\", line)[0]], role, number)


def _parse_cargo(manifest: _ManifestBuilder) -> None:
    document = tomllib.loads(manifest.text)
    manifest.set_metadata(_table(document, "package"))
    manifest.add_runtime("rust", _table(document, "package"), "rust-version")
    sections = {"dependencies": _MAIN, "dev-dependencies": _DEV, "build-dependencies": _DEV}
    for table in (document, _table(document, "workspace"), *_table(document, "target").values()):
        for section, role in sections.items():
            manifest.add_table(_table(table, section), section, role)


def _parse_go_mod(manifest: _ManifestBuilder) -> None:
    block = ""
    for number, line in enumerate(manifest.text.split("\n"), 1):
        match [*block.split(), *line.partition("//")[0].split()]:
            case [directive, "("]:
                block = directive
            case [_, ")"]:
                block = ""
            case ["module", name]:
                manifest.name = name
            case ["go", version]:
                manifest.add_dependency("go", version, _RUNTIME, number)
            case ["require", name, version]:
                role = DependencyRole.INDIRECT if "// indirect" in line else _MAIN
                manifest.add_dependency(name, version, role, number)


def _parse_gemfile(manifest: _ManifestBuilder) -> None:
    group = ""
    for number, line in enumerate(manifest.text.split("\n"), 1):
        code = line.partition("#")[0].strip()
        quoted = re.findall(r"""["']([^"']*)["']""", code)
        if code.startswith("group") or code == "end":
            group = code
        elif quoted and re.match(r"ruby\s+[\"']", code):
            manifest.add_dependency("ruby", quoted[0], _RUNTIME, number)
        elif quoted and re.match(r"gem\b|\w+\.add_\w*dependency", code):
            version = ", ".join(part for part in quoted[1:] if re.match(r"[~<>=! ]*\d", part))
            for_development = re.search(r":test|:development|add_development", group + code)
            manifest.add_dependency(quoted[0], version, _DEV if for_development else _MAIN, number)


def _parse_pom(manifest: _ManifestBuilder) -> None:
    def element(name: str, within: str) -> str:
        found = re.search(f"<{re.escape(name)}>([^<]*)<", within)
        return found[1].strip() if found else ""

    comment = re.compile(r"(?s)<!--.*?(?:-->|\Z)")
    manifest.text = comment.sub(lambda found: "\n" * found[0].count("\n"), manifest.text)
    for found, line in manifest.matches(r"(?s)<(dependency|parent)>(.*?)(?:</\1>|\Z)"):
        version = element("version", found[2])
        if version.startswith("${"):
            version = element(version[2:-1], manifest.text)
        role = _role_of(element("scope", found[2]), _MAIN)
        manifest.add_dependency(element("artifactId", found[2]), version, role, line)


def _parse_gradle(manifest: _ManifestBuilder) -> None:
    pattern = r"""^[ \t]*(\w+)[ (]+["'][\w.-]+:([\w.-]+)(?::([^"':\n]+))?["']"""
    for found, line in manifest.matches(pattern):
        version = found[3]
        if variable := re.fullmatch(r"\$\{?(\w+)\}?", version or ""):
            value = re.search(rf"""\b{variable[1]} *= *["'](\d[^"'\n]*)""", manifest.text)
            version = value[1] if value else version
        manifest.add_dependency(found[2], version, _role_of(found[1], _MAIN), line)
    # A version catalog keeps the names in another file.
    manifest.complete &= "libs." not in manifest.text


def _parse_csproj(manifest: _ManifestBuilder) -> None:
    pattern = r'<Package(?:Reference|Version)\s+Include="([^"]+)"(?:\s+Version="([^"]+)")?'
    for found, line in manifest.matches(pattern):
        manifest.add_dependency(found[1], found[2], _MAIN, line)


def _parse_mix(manifest: _ManifestBuilder) -> None:
    for found, line in manifest.matches(r'^[ \t\[]*\{:(\w+),\s*(?:"([^"]*)")?([^}\n]*)'):
        manifest.add_dependency(found[1], found[2], _DEV if "only:" in found[3] else _MAIN, line)


def _parse_pubspec(manifest: _ManifestBuilder) -> None:
    import yaml

    try:
        document = _table(yaml.load(manifest.text, yaml.BaseLoader))
    except yaml.YAMLError as error:
        raise ValueError(error) from error
    manifest.set_metadata(document)
    manifest.add_table(document.get("dependencies"), "dependencies", _MAIN)
    manifest.add_table(document.get("dev_dependencies"), "dev_dependencies", _DEV)


def _parse_makefile(manifest: _ManifestBuilder) -> None:
    for found, line in manifest.matches(r"^([^\s#:=][^#:=\n]*)::?(?![:=]).*(?:\n\t[@-]*(.*))?"):
        for target in found[1].split():
            if "$" in target or ("%" in target and "." not in target):
                manifest.complete = False
            elif not target.startswith(".") and "%" not in target:
                manifest.add_command("make", target, line, found[2] or "")
    unread_include = r"(?m)^[-s]?include\s+(?!\S*\.(?:mk|env)\s*$)"
    manifest.complete &= not re.search(unread_include, manifest.text)


def _parse_justfile(manifest: _ManifestBuilder) -> None:
    recipe = r"^(?:alias +([\w-]+) *:=|@?([\w-]+)(?: [^:\n]*)?:(?!=).*(?:\n[ \t]+@?(.*))?)"
    for found, line in manifest.matches(recipe):
        manifest.add_command("just", found[1] or found[2], line, found[3] or "")
    manifest.complete &= not re.search(r"(?m)^(?:import|mod)\b", manifest.text)


# The ecosystem, the parser, and the file names, in which `*` stands for any part of a name.
_FORMATS: tuple[tuple[str, Callable[[_ManifestBuilder], None], str], ...] = (
    ("npm", _parse_package_json, "package.json"),
    ("php", _parse_composer_json, "composer.json"),
    ("python", _parse_pyproject, "pyproject.toml"),
    ("python", _parse_pipfile, "Pipfile"),
    ("python", _parse_setup_cfg, "setup.cfg"),
    ("python", _parse_setup_py, "setup.py"),
    ("python", _parse_requirements, "*requirements*.txt requirements/*.txt"),
    ("python", _parse_requirements, "*requirements*.in requirements/*.in"),
    ("rust", _parse_cargo, "Cargo.toml"),
    ("go", _parse_go_mod, "go.mod"),
    ("ruby", _parse_gemfile, "Gemfile *.gemspec"),
    ("java", _parse_pom, "pom.xml"),
    ("java", _parse_gradle, "build.gradle build.gradle.kts"),
    ("dotnet", _parse_csproj, "*.csproj *.fsproj Directory.Packages.props"),
    ("elixir", _parse_mix, "mix.exs"),
    ("dart", _parse_pubspec, "pubspec.yaml"),
    ("make", _parse_makefile, "Makefile makefile GNUmakefile *.mk"),
    ("just", _parse_justfile, "justfile Justfile .justfile .Justfile"),
)
# One group for each format, so that a match says which one it is.
_NAME_GROUPS = "|".join(f"({'|'.join(map(re.escape, names.split()))})" for *_, names in _FORMATS)
_FILE_NAME = re.compile(f"(?:^|/)(?:{_NAME_GROUPS})$".replace(r"\*", "[^/]*"))
# Git pathspecs that match every manifest, and some other files that `is_manifest` rejects.
MANIFEST_PATTERNS = tuple(
    f"*{name.lstrip('*')}" for *_, names in _FORMATS for name in names.split()
)


def is_manifest(path: str) -> bool:
    """Tell whether a file is one of the project's own manifests, and not a vendored one."""
    installed = "/node_modules/" in f"/{path}"
    return bool(_FILE_NAME.search(path)) and not installed and not is_vendored(path)


def is_package_manifest(name: str) -> bool:
    """Tell whether a file makes its folder a package, which a Makefile does not."""
    found = _FILE_NAME.search(name)
    return bool(found and _FORMATS[(found.lastindex or 1) - 1][0] not in ("make", "just"))


def manifest_paths(tree: FileTree) -> list[str]:
    """List the manifests of every package in a project, the shallowest first."""
    return sorted(filter(is_manifest, tree.files), key=lambda path: path.count("/"))


def read_manifests(tree: FileTree) -> list[Manifest]:
    """Parse every manifest, the shallowest first. An unreadable one is empty and not `complete`."""
    return [parse_manifest(path, read_text(tree.root, path)) for path in manifest_paths(tree)]


def parse_manifest(path: str, text: str | None) -> Manifest:
    """Read `text` in the format that `path` names. Malformed text gives what could be read."""
    named = _FILE_NAME.search(path)
    if not named or not named.lastindex:
        raise ValueError(f"{path} is not a manifest")
    ecosystem, parse, _ = _FORMATS[named.lastindex - 1]
    manifest = _ManifestBuilder(path, ecosystem, complete=text is not None, text=text or "")
    try:
        parse(manifest)
    except (ValueError, SyntaxError, RecursionError, configparser.Error):
        manifest.complete = False
    return manifest
