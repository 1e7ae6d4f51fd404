import pytest

from recall.agents.shell_commands import shell_call


@pytest.mark.parametrize(
    ("command", "read", "changed"),
    [
        ("cd src && nl -ba a.py | sed -n '1,40p'", ("src/a.py",), ()),
        ("head -n 20 'my notes.md' Makefile 2>/dev/null", ("my notes.md", "Makefile"), ()),
        ("sed -i 's/a.py/b.py/' setup.cfg", (), ("setup.cfg",)),
        ("cat > new.py <<'EOF'\ncat not_run.py\nit's\nEOF", (), ("new.py",)),
        ("cat <<EOF >> log.txt\nx\nEOF", (), ("log.txt",)),
        ("echo cat a.py; cat $FILE *.py", (), ()),
        ("cat 'unclosed.py", (), ()),
    ],
)
def test_files_that_a_command_names(command, read, changed):
    call = shell_call("id", command)
    assert (call.read, call.changed) == (read, changed)


def test_a_patch_in_a_here_document():
    patch = "*** Update File: a.py\n*** Move to: b.py\n+*** Add File: no\n*** Delete File: c.py"
    call = shell_call("id", f"apply_patch <<'EOF'\n*** Begin Patch\n{patch}\nEOF", "/w")
    assert (call.changed, call.deleted) == (("/w/b.py",), ("/w/a.py", "/w/c.py"))


@pytest.mark.parametrize(
    ("command", "read", "changed", "deleted"),
    [
        ("git mv a.py b.py && rm -f c.py .github", (), ("b.py",), ("a.py", "c.py")),
        ("cp a.py lib/ 2>&1; git rm --cached b.py", ("a.py", "b.py"), ("lib/a.py",), ()),
        ("X=1 echo hi>out.txt # > no.txt", (), ("out.txt",), ()),
        ("grep -A 2 'x.y' a.py | wc -l; git diff main..next -- b.py", ("a.py", "b.py"), (), ()),
        ("cat <<EOF\nrm a.py\nEOF\ntouch b.py", (), ("b.py",), ()),
        ('git commit -m "rm a.py; x > b.py"; cd $DIR && rm c.py', (), (), ()),
    ],
)
def test_files_that_a_command_moves_or_deletes(command, read, changed, deleted):
    call = shell_call("id", command)
    assert (call.read, call.changed, call.deleted) == (read, changed, deleted)
