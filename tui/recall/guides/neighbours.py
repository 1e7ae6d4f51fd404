"""The instruction files beside a guide: what they tell the agent already, and which it would hide.

Of the others only those that git tracks count, so that a guide is the same in every clone.
"""

import os
from functools import cache

from recall.agents.loading import loaded_at_start, start_folder
from recall.agents.registry import AGENTS
from recall.codebase.files import FileTree, read_text
from recall.codebase.paths import folder_of, folders_above, join, name_of
from recall.text.marked_blocks import without_blocks

_CLAUDE, _SHARED = "CLAUDE.md", "AGENTS.md"
# Claude Code reads AGENTS.md only where there is no CLAUDE.md, and OpenCode the other way round.
_POINTERS = {
    _CLAUDE: (_SHARED, f"@{_SHARED}"),
    _SHARED: (_CLAUDE, f"Also follow `{_CLAUDE}` here."),
}
_FRAME_BYTES = 300  # a block's markers and title


class Neighbours:
    """What surrounds the guides called `name` in a project."""

    def __init__(self, tree: FileTree, name: str) -> None:
        self._root, self._files, self._name = tree.root, set(tree.files), name
        start = start_folder(tree.root)
        readers = (
            (agent, step)
            for agent in AGENTS.values()
            for step in agent.loading.steps(start)
            if name in step.names and tree.root in step.folders(start)
        )
        reader = next(readers, None)
        self._agent = reader[0] if reader else None
        self._max_bytes = reader[1].max_bytes if reader else None
        self._text = cache(self._read)
        self._loaded_paths = cache(self._find_loaded)

    def _read(self, path: str) -> str:
        """Read a file without the block that this run may rewrite. Another name's block stays."""
        guide = self._root / folder_of(path) / self._name
        is_guide = os.path.realpath(guide) == os.path.realpath(self._root / path)
        text = (read_text(self._root, path) if is_guide or path in self._files else None) or ""
        return (without_blocks(text) if is_guide else text).strip()

    def loaded_text(self, folder: str) -> str:
        """Gather the instructions that an agent has by the time it reads a folder's guide."""
        above = [*folders_above(join(folder, self._name))]
        paths = [join(each, self._name) for each in above]
        if self._name == _CLAUDE:  # AGENTS.md can only mention the other file, and not import it
            paths += [self._hidden_file(each) for each in above]
        paths += self._loaded_paths("") + self._loaded_paths(folder)
        return "\n\n".join(map(self._text, dict.fromkeys(paths)))

    def _find_loaded(self, folder: str) -> list[str]:
        files = loaded_at_start(self._agent, self._root / folder) if self._agent else []
        paths = (file.path for file in files)
        inside = (path for path in paths if path.is_relative_to(self._root))
        shared = (path for path in inside if ".local." not in path.name)
        return [path.relative_to(self._root).as_posix() for path in shared]

    def _hidden_file(self, folder: str) -> str:
        """Return the file that an agent would no longer load because of a new guide beside it."""
        if self._name not in _POINTERS or self._text(join(folder, self._name)):
            return ""
        other = join(folder, _POINTERS[self._name][0])
        # Two guides must not point at each other, so only CLAUDE.md points at a mere block.
        text = self._text(other)
        return other if (text if self._name == _CLAUDE else without_blocks(text).strip()) else ""

    def pointer(self, folder: str) -> str:
        """Write the line by which the agent still gets the file that the guide hides."""
        return _POINTERS[self._name][1] if self._hidden_file(folder) else ""

    def obstacle(self, folder: str, text: str) -> str:
        """Say why a guide with this text would do harm, or return nothing."""
        if self._name == _CLAUDE and not folder and not self._has_own_claude_file():
            nested = (p for p in sorted(self._files) if name_of(p) == _SHARED and folder_of(p))
            for path in nested:
                if self._text(path) and join(folder_of(path), _CLAUDE) not in self._files:
                    return f"Claude Code would no longer load {path}. Use --name {_SHARED}."
        chain = (self._text(join(f, self._name)) for f in folders_above(join(folder, "_")))
        size = len("".join((*chain, text)).encode("utf-8", "replace")) + _FRAME_BYTES
        if self._agent and self._max_bytes and size > self._max_bytes:
            return f"{self._agent.title} reads only {self._max_bytes:,} bytes of these files."
        return ""

    def _has_own_claude_file(self) -> bool:
        is_link = (self._root / _CLAUDE).is_symlink()
        return is_link or any(map(self._text, (_CLAUDE, f".claude/{_CLAUDE}")))
