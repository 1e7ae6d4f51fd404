"""A small project to write about, and the pipeline in one call."""

from pathlib import Path

from recall.guides.plan import GuideRequest, make_plan
from recall.guides.run import run_plan
from recall.model.progress import Progress
from recall.model.view import Project
from recall.store.integrity import blank_store

FILES = {
    ".gitignore": "ignored/\n",
    "pyproject.toml": """\
[project]
name = "shop"
description = "Sells things"
requires-python = ">=3.11"
dependencies = ["PyYAML>=6", "unused"]
[tool.ruff]
line-length = 88
""",
    "Makefile": "test:\n\tpytest\n",
    "shop/__init__.py": '"""The web shop."""\n',
    "shop/db/__init__.py": '"""All SQL. Nothing else."""\n',
    "shop/db/rows.py": '"""Reading rows."""\n'
    + "".join(f"def {name}(db: Database): ...\n" for name in ("fetch_row", "put", "drop")),
    "shop/pay/api.py": '''\
import yaml
from shop.db.rows import put
def charge(cents: int) -> bool:
    """Takes the money."""
    # TODO: retry on time-outs
''',
    "shop/pay/cards/visa.py": '"""Visa cards."""\nclass VisaCard: ...\n',
    "shop/empty/__init__.py": "",
    "tests/test_rows.py": "from shop.db.rows import put\ndef test_put(): ...\n",
    "vendor/lib/x.py": "def x(): ...\n",
    "ignored/y.py": "def y(): ...\n",
}
MODULES = ["shop/pay/cards", "shop/db", "shop/pay", "shop", ""]
# With these every module has something for a guide to say.
GUIDED = FILES | {f"{path}/Makefile": "lint: ## Check the style\n" for path in MODULES[:-1]}


def plan_for(kind="guides", db=None, **request):
    with blank_store() as blank:
        project = Project("shop", Path.cwd(), True)
        return make_plan(db or blank, project, GuideRequest(kind=kind, **request), Progress())


def planned(kind="guides", **request):
    return [job.module.path for job in plan_for(kind, **request).jobs]


def generate(kind="guides", db=None, **request):
    return run_plan(plan_for(kind, db, **request), Progress())


def read(path):
    return Path(path).read_text(encoding="utf-8")
