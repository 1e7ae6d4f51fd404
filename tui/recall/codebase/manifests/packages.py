"""The parsers of the manifests that declare a package and its dependencies."""

import ast
import configparser
import json
import re
import tomllib
import warnings
from typing import Any

from recall.codebase.manifests.base import DependencyRole, ManifestBuilder, table_at, text_of
from recall.codebase.manifests.tasks import add_tasks, load_yaml

_FOR_DEVELOPMENT = re.compile(r"dev|test|lint|docs?\b|typing", re.IGNORECASE)
_MAIN, _DEV = DependencyRole.MAIN, DependencyRole.DEV
_OPTIONAL, _RUNTIME = DependencyRole.OPTIONAL, DependencyRole.RUNTIME


def _role_of(group: str, otherwise: DependencyRole) -> DependencyRole:
    return _DEV if _FOR_DEVELOPMENT.search(group) else otherwise


def _parse_json_package(
    manifest: ManifestBuilder, runner: str, sections: dict[str, DependencyRole]
) -> None:
    package = table_at(json.loads(manifest.text))
    manifest.set_metadata(package)
    for section, role in sections.items():
        manifest.add_table(package.get(section), section, role)
    for name, body in table_at(package, "scripts").items():
        about = table_at(package, "scripts-descriptions").get(name)
        is_placeholder = "no test specified" in text_of(body)  # what `npm init` writes
        line = manifest.line_of(name, "scripts")
        manifest.add_command(runner, name, line, text_of(body), about, not is_placeholder)
    manifest.package_manager = text_of(package.get("packageManager")).partition("@")[0]


def parse_package_json(manifest: ManifestBuilder) -> None:
    sections = {
        "dependencies": _MAIN,
        "devDependencies": _DEV,
        "peerDependencies": _OPTIONAL,
        "optionalDependencies": _OPTIONAL,
        "engines": _RUNTIME,
    }
    _parse_json_package(manifest, "npm run", sections)


def parse_composer_json(manifest: ManifestBuilder) -> None:
    _parse_json_package(manifest, "composer", {"require": _MAIN, "require-dev": _DEV})


def parse_pyproject(manifest: ManifestBuilder) -> None:
    document = tomllib.loads(manifest.text)
    project, poetry = table_at(document, "project"), table_at(document, "tool", "poetry")
    manifest.set_metadata(project)
    manifest.set_metadata(poetry)
    manifest.add_runtime("python", project, "requires-python")
    manifest.add_requirements(project.get("dependencies"), _MAIN)
    for group, requirements in table_at(project, "optional-dependencies").items():
        manifest.add_requirements(requirements, _role_of(group, _OPTIONAL))
    for requirements in (
        *table_at(document, "dependency-groups").values(),
        *table_at(document, "tool", "pdm", "dev-dependencies").values(),
        table_at(document, "tool", "uv").get("dev-dependencies"),
        table_at(document, "build-system").get("requires"),
    ):
        manifest.add_requirements(requirements, _DEV)
    manifest.add_table(poetry.get("dependencies"), "poetry.dependencies", _MAIN)
    manifest.add_table(poetry.get("dev-dependencies"), "poetry.dev-dependencies", _DEV)
    for group, table in table_at(poetry, "group").items():
        manifest.add_table(table_at(table, "dependencies"), f"{group}.dependencies", _DEV)
    add_tasks(manifest, "poe", table_at(document, "tool", "poe", "tasks"))


def parse_pipfile(manifest: ManifestBuilder) -> None:
    document = tomllib.loads(manifest.text)
    manifest.add_runtime("python", table_at(document, "requires"), "python_version")
    manifest.add_table(document.get("packages"), "packages", _MAIN)
    manifest.add_table(document.get("dev-packages"), "dev-packages", _DEV)


def parse_setup_cfg(manifest: ManifestBuilder) -> None:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(manifest.text)
    sections = {name: dict(parser[name]) for name in parser.sections()}
    options = table_at(sections, "options")
    manifest.set_metadata(table_at(sections, "metadata"))
    manifest.add_runtime("python", options, "python_requires")
    manifest.add_requirements(options.get("install_requires", "").split("\n"), _MAIN)
    for group, requirements in table_at(sections, "options.extras_require").items():
        manifest.add_requirements(requirements.split("\n"), _role_of(group, _OPTIONAL))


def parse_setup_py(manifest: ManifestBuilder) -> None:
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
    for group, requirements in table_at(arguments, "extras_require").items():
        manifest.add_requirements(requirements, _role_of(str(group), _OPTIONAL))


def parse_requirements(manifest: ManifestBuilder) -> None:
    role = _role_of("/".join(manifest.path.split("/")[-2:]), _MAIN)
    for number, line in enumerate(manifest.text.split("\n"), 1):
        manifest.add_requirements([re.split(r"\s#|\s--|\\", line)[0]], role, number)


def parse_cargo(manifest: ManifestBuilder) -> None:
    document = tomllib.loads(manifest.text)
    manifest.set_metadata(table_at(document, "package"))
    manifest.add_runtime("rust", table_at(document, "package"), "rust-version")
    sections = {"dependencies": _MAIN, "dev-dependencies": _DEV, "build-dependencies": _DEV}
    for table in (
        document,
        table_at(document, "workspace"),
        *table_at(document, "target").values(),
    ):
        for section, role in sections.items():
            manifest.add_table(table_at(table, section), section, role)


def parse_go_mod(manifest: ManifestBuilder) -> None:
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


def parse_gemfile(manifest: ManifestBuilder) -> None:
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


def parse_pom(manifest: ManifestBuilder) -> None:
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


def parse_gradle(manifest: ManifestBuilder) -> None:
    pattern = r"""^[ \t]*(\w+)[ (]+["'][\w.-]+:([\w.-]+)(?::([^"':\n]+))?["']"""
    for found, line in manifest.matches(pattern):
        version = found[3]
        if variable := re.fullmatch(r"\$\{?(\w+)\}?", version or ""):
            value = re.search(rf"""\b{variable[1]} *= *["'](\d[^"'\n]*)""", manifest.text)
            version = value[1] if value else version
        manifest.add_dependency(found[2], version, _role_of(found[1], _MAIN), line)
    # A version catalog keeps the names in another file.
    manifest.complete &= "libs." not in manifest.text


def parse_csproj(manifest: ManifestBuilder) -> None:
    pattern = r'<Package(?:Reference|Version)\s+Include="([^"]+)"(?:\s+Version="([^"]+)")?'
    for found, line in manifest.matches(pattern):
        manifest.add_dependency(found[1], found[2], _MAIN, line)


def parse_mix(manifest: ManifestBuilder) -> None:
    for found, line in manifest.matches(r'^[ \t\[]*\{:(\w+),\s*(?:"([^"]*)")?([^}\n]*)'):
        manifest.add_dependency(found[1], found[2], _DEV if "only:" in found[3] else _MAIN, line)


def parse_pubspec(manifest: ManifestBuilder) -> None:
    document = load_yaml(manifest.text)
    manifest.set_metadata(document)
    manifest.add_table(document.get("dependencies"), "dependencies", _MAIN)
    manifest.add_table(document.get("dev_dependencies"), "dev_dependencies", _DEV)
