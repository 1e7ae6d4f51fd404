"""The dependencies and commands that a project's manifests declare: package.json, a Makefile...

Each format has a small parser, and none of them runs the project's code.
"""

import configparser
import re
from collections.abc import Callable
from functools import lru_cache

from recall.codebase.files import FileTree, read_text
from recall.codebase.manifests import packages, tasks
from recall.codebase.manifests.base import Dependency as Dependency
from recall.codebase.manifests.base import DependencyRole as DependencyRole
from recall.codebase.manifests.base import Manifest as Manifest
from recall.codebase.manifests.base import ManifestBuilder
from recall.codebase.manifests.base import ManifestCommand as ManifestCommand
from recall.codebase.paths import is_vendored

# The ecosystem, the parser, and the file names, in which `*` stands for any part of a name.
_FORMATS: tuple[tuple[str, Callable[[ManifestBuilder], None], str], ...] = (
    ("npm", packages.parse_package_json, "package.json"),
    ("php", packages.parse_composer_json, "composer.json"),
    ("python", packages.parse_pyproject, "pyproject.toml"),
    ("python", packages.parse_pipfile, "Pipfile"),
    ("python", packages.parse_setup_cfg, "setup.cfg"),
    ("python", packages.parse_setup_py, "setup.py"),
    ("python", packages.parse_requirements, "*requirements*.txt requirements/*.txt"),
    ("python", packages.parse_requirements, "*requirements*.in requirements/*.in"),
    ("rust", packages.parse_cargo, "Cargo.toml"),
    ("go", packages.parse_go_mod, "go.mod"),
    ("ruby", packages.parse_gemfile, "Gemfile *.gemspec"),
    ("java", packages.parse_pom, "pom.xml"),
    ("java", packages.parse_gradle, "build.gradle build.gradle.kts"),
    ("dotnet", packages.parse_csproj, "*.csproj *.fsproj Directory.Packages.props"),
    ("elixir", packages.parse_mix, "mix.exs"),
    ("dart", packages.parse_pubspec, "pubspec.yaml"),
    ("make", tasks.parse_makefile, "Makefile makefile GNUmakefile *.mk"),
    ("just", tasks.parse_justfile, "justfile Justfile .justfile .Justfile"),
    ("mise", tasks.parse_mise, "mise.toml .mise.toml"),
    ("task", tasks.parse_taskfile, "Taskfile.yml Taskfile.yaml taskfile.yml taskfile.yaml"),
)
_TASK_RUNNERS = ("make", "just", "mise", "task")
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
    return bool(found and _FORMATS[(found.lastindex or 1) - 1][0] not in _TASK_RUNNERS)


@lru_cache(maxsize=1)  # one question asks three times
def manifest_paths(tree: FileTree) -> tuple[str, ...]:
    """List the manifests of every package in a project, the shallowest first."""
    return tuple(sorted(filter(is_manifest, tree.files), key=lambda path: path.count("/")))


def read_manifests(tree: FileTree) -> list[Manifest]:
    """Parse every manifest, the shallowest first. An unreadable one is empty and not `complete`."""
    return [parse_manifest(path, read_text(tree.root, path)) for path in manifest_paths(tree)]


def parse_manifest(path: str, text: str | None) -> Manifest:
    """Read `text` in the format that `path` names. Malformed text gives what could be read."""
    named = _FILE_NAME.search(path)
    if not named or not named.lastindex:
        raise ValueError(f"{path} is not a manifest")
    ecosystem, parse, _ = _FORMATS[named.lastindex - 1]
    manifest = ManifestBuilder(path, ecosystem, complete=text is not None, text=text or "")
    try:
        parse(manifest)
    except (ValueError, SyntaxError, RecursionError, configparser.Error):
        manifest.complete = False
    return manifest
