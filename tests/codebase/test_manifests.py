import fnmatch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall.codebase.files import list_tree
from recall.codebase.manifests import MANIFEST_PATTERNS, parse_manifest, read_manifests
from tests.support import write_files

# path: text, then "name version role line" for each dependency.
SAMPLES = {
    "package.json": (
        '{"name": "react",\n"dependencies": {\n"react-dom": "^18",\n"react": "^18.2.0"},\n'
        '"devDependencies": {"vitest": "1.x"},\n"engines": {"node": ">=20"}}',
        ["react-dom ^18 main 3", "react ^18.2.0 main 4", "vitest 1.x dev 5", "node >=20 runtime 6"],
    ),
    "composer.json": ('{"require": {\n"php": "^8.2"}}', ["php ^8.2 runtime 2"]),
    "pyproject.toml": (
        '[project]\nrequires-python = ">=3.11"\ndependencies = [\n"httpx[http2] >=0.27; os_name",'
        '\n]\n[dependency-groups]\nlint = ["ruff", {include-group = "x"}]\n'
        '[tool.poetry.dependencies]\ndjango = {version = "^5.0"}',
        ["python >=3.11 runtime 2", "httpx >=0.27 main 4", "ruff  dev 7", "django ^5.0 main 9"],
    ),
    "Pipfile": ('[packages]\nflask = "*"', ["flask * main 2"]),
    "setup.cfg": ("[options]\ninstall_requires =\n  attrs>=22\n", ["attrs >=22 main 3"]),
    "setup.py": ('setup(\ninstall_requires=["six==1.16"])', ["six ==1.16 main 2"]),
    "requirements/dev.txt": (
        "# tools\n-r base.txt\npytest==8.1 \\\n  --hash=sha256:1\nmypy  # types\ngit+https://x/y",
        ["pytest ==8.1 dev 3", "mypy  dev 5"],
    ),
    "Cargo.toml": (
        '[dependencies]\nserde.workspace = true\n[dependencies.tokio]\nversion = "1"\n'
        '[dev-dependencies]\ninsta = "1.3"',
        ["serde  main 2", "tokio 1 main 3", "insta 1.3 dev 6"],
    ),
    "go.mod": (
        "module x\ngo 1.22\nrequire (\n\ta.io/chi/v5 v5.0.1\n\ta.io/b v1.0.0 // indirect\n)\n"
        "exclude (\n\ta.io/c v1.0.0\n)",
        ["go 1.22 runtime 2", "a.io/chi/v5 v5.0.1 main 4", "a.io/b v1.0.0 indirect 5"],
    ),
    "Gemfile": (
        "gem 'rails', '~> 7.1', require: 'x'\n# gem 'old'\ngroup :test do\n  gem \"rspec\"\nend",
        ["rails ~> 7.1 main 1", "rspec  dev 4"],
    ),
    "pom.xml": (
        "<junit.v>5.1</junit.v><!-- <dependency><artifactId>old</artifactId></dependency>\n-->\n"
        "<dependency><artifactId>junit</artifactId><version>${junit.v}</version>"
        "<scope>test</scope></dependency>",
        ["junit 5.1 dev 3"],
    ),
    "build.gradle.kts": ('\nimplementation("com.x:okhttp:4.12.0")', ["okhttp 4.12.0 main 2"]),
    "Api.csproj": ('<PackageReference Include="Dapper" Version="2.1" />', ["Dapper 2.1 main 1"]),
    "mix.exs": ('[\n  {:plug, "~> 1.0", only: :test}]', ["plug ~> 1.0 dev 2"]),
    "pubspec.yaml": ("dependencies:\n  http: 1.10\n", ["http 1.10 main 2"]),
}


def summary(manifest):
    return [f"{d.name} {d.version} {d.role} {d.line}" for d in manifest.dependencies]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_format_gives_names_versions_roles_and_lines(home, encoding):
    root = home / "shop"
    write_files(root, {f"apps/web/{path}": "" for path in SAMPLES})
    write_files(root, {"tests/fixtures/package.json": "{}", "vendor/x/go.mod": ""})
    for path, (text, _) in SAMPLES.items():
        (root / "apps/web" / path).write_text(text, encoding=encoding, newline="\r\n")

    found = read_manifests(list_tree(root))

    assert {m.path: summary(m) for m in found} == {
        f"apps/web/{path}": expected for path, (_, expected) in SAMPLES.items()
    }
    for manifest in found:
        assert manifest.complete
        assert any(fnmatch.fnmatch(manifest.path, pattern) for pattern in MANIFEST_PATTERNS)


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (
            "Makefile",
            "CC := gcc\n.PHONY: test\ntest lint: deps ## help\n\t@pytest\n%.o: %.c\nURL = a:b\n",
            [("make test", 3, "pytest"), ("make lint", 3, "pytest")],
        ),
        (
            "justfile",
            'v := "1"\nserve port="80":\n  run it\nalias s := serve\n',
            [("just serve", 2, "run it"), ("just s", 4, "")],
        ),
        ("package.json", '{"scripts": {\n"test:e2e": "cy"}}', [("npm run test:e2e", 2, "cy")]),
    ],
)
def test_commands(path, text, expected):
    manifest = parse_manifest(path, text)
    assert [(c.invocation, c.line, c.body) for c in manifest.commands] == expected
    assert manifest.complete


MAKEFILE = """\
# Quality checks
lint:
\t@echo "Linting"

\truff check \\
\t  src
fmt:
define HELP
usage: make it
endef
# Build the site
.PHONY: site
site: \\
  assets
## clean: Remove the output
clean: FORCE = 1
# ---- Tests ----
test: site ## Run the tests
ifeq ($(OS),a:b)
endif
"""
JUSTFILE = """\
# Run linters
[group('ci')]
@lint url="http://a" *rest:
  echo "Linters..."
  ruff
# Not this
[doc("Build it")]
build:
[private]
hidden:
_helper:
deploy env:
alias l := lint
"""


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (
            "Makefile",
            MAKEFILE,
            [
                ("make lint", 2, "", 'echo "Linting"\nruff check src'),
                ("make fmt", 7, "", ""),
                ("make site", 13, "Build the site", ""),
                ("make test", 18, "Run the tests", ""),
            ],
        ),
        (
            "Justfile",
            JUSTFILE,
            [
                ("just lint", 3, "Run linters", 'echo "Linters..."\nruff'),
                ("just build", 8, "Build it", ""),
            ],
        ),
        (
            "mise.toml",
            '[tasks."test:ci"]\ndescription = "All"\nrun = ["a", "b"]\n[tasks.x]\nhide = true',
            [("mise run test:ci", 1, "All", "a\nb")],
        ),
        (
            "Taskfile.yml",
            "tasks:\n  lint:\n    desc: Lint it\n    cmds: [vet]\n  x: {internal: True}",
            [("task lint", 2, "Lint it", "vet")],
        ),
        (
            "pyproject.toml",
            '[tool.poe.tasks]\ntest = "pytest"\n_x = "y"',
            [("poe test", 2, "", "pytest")],
        ),
        ("package.json", '{"scripts": {"test": "echo Error: no test specified"}}', []),
    ],
    ids=lambda value: str(value)[:14],
)
def test_a_command_is_described_only_by_its_authors_own_comment(path, text, expected):
    offered = (each for each in parse_manifest(path, text).commands if each.offered)
    assert [(c.invocation, c.line, c.description, c.body) for c in offered] == expected


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("package.json", '{"dependencies": {,}}'),
        ("package.json", "[" * 100_000),
        ("pyproject.toml", None),
        ("setup.py", "setup(install_requires=read_them())"),
        ("Makefile", "include $(RULES)\n"),
        ("Makefile", "test-%:\n\tpytest $*\n"),
        ("Makefile", "$(TOOLS):\n\tbuild\n"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_manifest_that_may_hold_more_says_so(path, text):
    assert not parse_manifest(path, text).complete


@given(
    st.sampled_from(sorted(SAMPLES)), st.integers(0, 200), st.integers(0, 9), st.text(max_size=4)
)
def test_a_damaged_manifest_never_raises(path, at, cut, inserted):
    text = SAMPLES[path][0]
    manifest = parse_manifest(path, text[:at] + inserted + text[at + cut :])
    assert all(dependency.line >= 1 for dependency in manifest.dependencies)
