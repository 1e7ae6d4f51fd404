"""The wheel, installed outside the checkout, holds all that the program reads."""

import os
import subprocess
import sys
import sysconfig
import zipfile

from tests.support import ROOT

PACKAGE = ROOT / "tui/recall"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_installed_wheel_runs(tmp_path):
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    (wheel,) = tmp_path.glob("recall_tui-*.whl")
    data = [path for path in PACKAGE.rglob("*.*") if not {".py", ".pyc"} & {*path.suffixes}]
    wanted = {path.relative_to(PACKAGE.parent).as_posix() for path in data}
    wanted |= {f"recall/themes/{path.name}" for path in (ROOT / "themes").iterdir()}
    with zipfile.ZipFile(wheel) as archive:
        assert wanted - set(archive.namelist()) == set()

    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    pip = (sys.executable, "-m", "pip", "--python", venv / "bin/python")
    run(*pip, "install", "--no-deps", "--no-index", "--no-compile", wheel)
    # The dependencies are borrowed. On PYTHONPATH, the .pth file that names the checkout is inert.
    env = os.environ | {"PYTHONPATH": sysconfig.get_path("purelib")}
    run(venv / "bin/recall", "add", "Sessions", "They live in Redis.", env=env)
    assert "**Sessions**" in run(venv / "bin/recall", "context", "redis", env=env)
    assert run(venv / "bin/recall-tui", "-h", env=env).startswith("Usage: recall-tui ")
    themes = "from recall.ui import themes; print(themes.__file__, *themes.load_themes()[0])"
    place, *names = run(venv / "bin/python", "-c", themes, env=env).split()
    assert place.startswith(str(venv))
    assert {"dark", "light", "high-contrast"} <= set(names)
