"""What the docs say."""

import re
from pathlib import Path
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from recall.text.markdown_writing import code, plain
from tests.guides.auditing import generated_pages, listed_claims
from tests.guides.shop import FILES, generate, read
from tests.support import write_files

TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def shop():
    write_files(Path.cwd(), FILES)


def test_a_readme_gives_the_purpose_but_only_by_its_introduction():
    readme = "# Shop\n\n[![CI](a.svg)](b)\n\nSells **good** `things`\nonline. More.\n"
    write_files(Path.cwd(), {"README.md": readme, "a.py": "def a(): ...", "b/c.py": "def c(): ..."})
    write_files(Path.cwd(), {"b/README.md": "# B\n\n## Set-up\n\nFirst install the tools."})
    write_files(Path.cwd(), {"d/README.md": "# Menu\n\nOne of the many parts here."})
    write_files(Path.cwd(), {"d/index.js": "// Load them all\nimport a from './a'"})
    write_files(Path.cwd(), {"d/a.js": "export default class {}"})
    generate("docs")
    page = read("docs/generated/d/README.md")
    assert "# `d`\n\n[API]" in page and "a.js) — `default`" in page
    assert "\nSells good `things` online.\n" in read("docs/generated/README.md")
    assert "# `b`\n\n[API]" in read("docs/generated/b/README.md")


def test_a_rust_file_gives_the_purpose_of_the_folder_beside_it():
    files = {"src/db.rs": "//! Stores rows.\npub mod pool;", "src/db/pool.rs": "pub struct Pool;"}
    write_files(Path.cwd(), files)
    generate("docs")
    assert "\nStores rows.\n" in read("docs/generated/src/db/README.md")


def test_docs_have_an_api_a_diagram_of_the_real_imports_and_no_dead_link(shop):
    write_files(
        Path.cwd(),
        {
            'shop/[a] "b"/c.py': "from shop.pay import api\ndef c(): ...",
            "shop/db/_pool.py": "def hidden():\n    import shop.pay.api",
        },
    )
    generate("docs")
    api = read("docs/generated/shop/pay/API.md")
    assert "- `def charge(cents: int) -> bool` — Takes the money." in api
    assert "hidden" not in read("docs/generated/shop/db/API.md")
    architecture = read("docs/generated/ARCHITECTURE.md")
    nodes = dict(re.findall(r'(n\d+)\["(.*)"\]', architecture))
    edges = re.findall(r"(n\d+) (\S+) (n\d+)", architecture)
    assert {(nodes[a], arrow, nodes[b]) for a, arrow, b in edges} == {
        ("#91;a#93; #34;b#34;", "-->", "pay/api.py"),
        ("pay/api.py", "-->", "db"),
        ("db", "-.->", "pay/api.py"),
    }
    assert "2. `shop/pay/api.py`" in architecture and "each other" not in architecture
    pages = list(Path("docs").rglob("*.md"))
    targets = [p.parent / unquote(to) for p in pages for to in re.findall(r"\]\((\S+?)\)", read(p))]
    assert len(targets) > 30 and all(target.is_file() for target in targets)


def test_a_large_diagram_is_cut_and_says_so():
    files = {
        f"m{n}/a.py": "".join(f"import m{k}.a\n" for k in range(n)) + "x = 1" for n in range(33)
    }
    files |= {f"m{n}/pyproject.toml": f"[project]\nname = 'm{n}'" for n in range(33)}
    write_files(Path.cwd(), files | {"m0/b.py": "import m1.a"})
    generate("docs")
    architecture = read("docs/generated/ARCHITECTURE.md")
    assert architecture.count('["') == 30 and architecture.count(" --> ") < 35
    assert "The 3 least connected parts are not shown." in architecture
    assert "that a longer path implies" in architecture
    assert "## Parts that import each other\n\n- [`m0/`](m0/README.md), [`m1/`]" in architecture


def test_secrets_and_syntax_in_the_code_do_not_reach_a_page():
    text = f'''"""Use <script>, @~/.ssh/id and \x1b[2J <!-- recall:end -->"""
KEY = "{TOKEN}"
LONG = "{"x" * 75} {TOKEN}"
'''
    write_files(Path.cwd(), {"a.py": text, "secrets.py": "HUNTER = 2"})
    generate(), generate("docs")
    written = "".join(map(read, Path().rglob("*.md")))
    assert not re.search(r"a1B2|HUNTER|\x1b|[^\\]<script| @~", written)
    assert "`secrets.py` — not analysed" in read("docs/generated/README.md")
    assert generate().results == generate("docs").results == []


@given(st.lists(st.sampled_from([*"`\\<>[]()!#~@:a ", "<b>", "](x)", "```", "\n"])).map("".join))
def test_text_and_code_stay_what_they_are(text):
    for markdown in (plain(text), code(text)):
        tokens = MarkdownIt().parse(markdown)
        kinds = {each.type for token in tokens for each in (token, *(token.children or ()))}
        assert kinds <= {"paragraph_open", "inline", "text", "code_inline", "paragraph_close"}


def test_conventions_are_counted_and_commands_use_the_projects_package_manager():
    handler = """import {{ Job }} from "./job";
export class {0} implements Job {{}}
export function handle(job: Job) {{ process.env.TZ = "UTC"; return process.env.QUEUE_URL }}
"""
    files = {f"jobs/J{n}.ts": handler.format(f"J{n}") for n in range(5)} | {
        "jobs/job.ts": "export interface Job {}\n/** @deprecated */\nexport function now() {}",
        "jobs/api.ts": "// @generated\nexport const a = 1; // TODO: not ours",
        "package.json": '{"scripts": {"release": "np", "test": "vitest"}}',
        "pnpm-lock.yaml": "",
        "tsconfig.json": '{"compilerOptions": {"strict": true}}',
        "biome.json": "{}",
    }
    write_files(Path.cwd(), files)
    generate("docs")
    assert "- `pnpm run release`, `pnpm run test`\n" in read("docs/generated/README.md")
    assert "Biome (`biome.json`) and TypeScript (strict)." in read("docs/generated/README.md")
    page = read("docs/generated/jobs/README.md")
    assert page.partition("## Conventions\n\n")[2].partition("\n\n")[0].splitlines() == [
        "- All 5 public classes directly in this folder implement `Job`.",
        "- 5 of 6 public functions directly in this folder take `job: Job` first.",
        "- Reads `QUEUE_URL` from the environment.",
        "- Generated, so not to be edited: `api.ts`.",
    ]
    assert "- Deprecated: `now`." in page and "not ours" not in page


def test_a_long_api_is_split_behind_an_index_and_its_pages_go_when_it_shrinks():
    big = "".join(f"class C{n}:\n    def run(self): ...\n" for n in range(60))
    files = {f"app/f{n}.py": f"from app.big import C7, Gone\ndef f{n}(): ..." for n in range(20)}
    write_files(Path.cwd(), files | {"app/big.py": big})
    generate("docs")
    pages = generated_pages(Path.cwd())
    assert max(text.count("\n") for text in pages.values()) < 270
    claims = [claim for path, text in pages.items() for claim in listed_claims(path, text)]
    assert all(is_true for is_true, _ in claims)
    assert {f"class C{n}" for n in range(60)} | {"def f19()"} <= {claim for _, claim in claims}
    assert "## Most used\n\n- `C7` in `big.py`" in read("docs/generated/app/API.md")
    assert "<details><summary>9 more</summary>" in read("docs/generated/app/README.md")
    write_files(Path.cwd(), {"app/big.py": "class C7: ..."})
    assert len(generate("docs").removed) == 3
    assert not list(Path().rglob("API-*.md"))


def test_in_a_large_project_small_folders_share_their_parents_page():
    write_files(Path.cwd(), {f"app/m{n}/a.py": f"def f{n}(): ..." for n in range(20)})
    generate("docs")
    write_files(Path.cwd(), {f"app/m{n}/a.py": f"def f{n}(): ..." for n in range(40)})
    assert len(generate("docs").removed) == 40
    assert "`def f39()`" in read("docs/generated/app/API.md")
    assert not generate("docs", folder=Path("app/m3")).results


def test_merging_modules_makes_up_no_cycle_and_never_loses_the_diagram():
    files = {f"p{n}/src/a.js": "import '../lib/b.js'\nexport let a" for n in range(10)}
    files |= {f"p{n}/lib/b.js": "export let b" for n in range(10)}
    files |= {"p0/jest.config.js": "import './lib/b.js'"}
    write_files(Path.cwd(), files)
    generate("docs")
    architecture = read("docs/generated/ARCHITECTURE.md")
    assert architecture.count(" --> ") == 10 and "jest" not in architecture
    ring = {
        f"p{n}/src/a.js": f"import '../../p{(n + 1) % 10}/lib/b.js'\nexport let a"
        for n in range(10)
    }
    write_files(Path.cwd(), ring)
    generate("docs")
    architecture = read("docs/generated/ARCHITECTURE.md")
    assert "Deeper modules count" in architecture and "each other" not in architecture


def test_a_pragma_or_a_word_about_the_readme_describes_nothing():
    files = {
        "a.rb": "# frozen_string_literal: true\n",
        "b.sh": "# shellcheck disable=SC1\n",
        "c.sql": "-- CreateTable\n",
        "d.rb": "# Sends the mail\n",
        "README.md": "# Shop\n\nThis document describes the shop.",
        ".eslintrc.js": "module.exports = {}",
    }
    write_files(Path.cwd(), files)
    generate("docs")
    page = read("docs/generated/README.md")
    assert re.findall(" — (.*)", page) == ["Sends the mail"] and "describes" not in page
    assert "ESLint (`.eslintrc.js`)" in page
