"""Reading Serena's memories as its settings place them, hide them and link them."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from recall.agents.tools import SERENA, serena_home
from recall.sources.protocol import Places, Pointer, Problem, Record, Source, Unreadable
from recall.sources.readers.agent_files import AgentFiles
from recall.sources.readers.files import read_text
from recall.sources.readers.notes import LINKS_TO, link_name
from recall.system.files import expanded
from recall.text.front_matter import FrontMatter, split_front_matter
from recall.text.json_values import as_texts

_REFERENCE = re.compile(r"(?<![\w/-])mem:([\w/-]+)")
# A cloned project may hold any pattern, and these can take for ever to match.
_SLOW_PATTERN = re.compile(r"\)[*+{]|(?:[*+?{|][^*+?{|]*+){5}")


class Serena(AgentFiles):
    def __init__(self) -> None:
        super().__init__(SERENA)

    def discover(self, places: Places) -> Iterator[Source]:
        yield from super().discover(places)
        template = _settings(_config_file()).text("project_serena_folder_location")
        for project, root in places.project_roots().items():
            written = template.replace("$projectDir", str(root))
            folder = expanded(written.replace("$projectFolderName", root.name), root)
            if "$project" in template and folder != root / ".serena":
                yield Source(self.tool, folder / "memories", project, folder)

    def ignored(self, source: Source, files: Iterable[str]) -> Iterable[str]:
        settings = map(_settings, (_config_file(), source.path.parent / "project.yml"))
        patterns = []
        for written in (
            p for each in settings for p in as_texts(each.get("ignored_memory_patterns"))
        ):
            with suppress(re.error, RecursionError):
                patterns += [] if _SLOW_PATTERN.search(written) else [re.compile(written)]
        start = source.path.parent if source.is_global else source.path  # `global/` is in the name
        for file in files if patterns else ():
            name = Path(file).relative_to(start).as_posix().removesuffix(".md")
            if any(pattern.fullmatch(name) for pattern in patterns):
                yield file

    def read(self, file: Path, source: Source, places: Places) -> Iterator[Record | Problem]:
        for item in super().read(file, source, places):
            if isinstance(item, Record):
                names = _REFERENCE.findall(item.draft.details or item.draft.summary)
                links = (Pointer(LINKS_TO, link_name(n.removeprefix("global/"))) for n in names)
                item = replace(item, pointers=(*item.pointers, *links))
            yield item


def _config_file() -> Path:
    return serena_home() / "serena_config.yml"


def _settings(file: Path) -> FrontMatter:
    with suppress(OSError, Unreadable):
        return split_front_matter(f"---\n{read_text(file).removeprefix('---')}\n---\n")[0]
    return FrontMatter()
