"""The list of readers: one for each foreign format, built in or from a plug-in."""

from functools import cache

from recall.sources.protocol import Places, Problem, Reader
from recall.sources.readers.adr import DecisionRecords
from recall.sources.readers.agent_files import AGENT_FILES
from recall.sources.readers.databases import ClaudeMem, CoreMemory, Engram, Specwright
from recall.sources.readers.graph import KnowledgeGraph
from recall.sources.readers.markdown_folders import BasicMemory, MarkdownFolder
from recall.sources.readers.memory_bank import MemoryBank
from recall.sources.readers.orchestkit import Orchestkit
from recall.sources.readers.plugins import PluginReader, load_plugins
from recall.sources.readers.serena import Serena
from recall.sources.readers.shared_folder import SharedFolder

_BUILT_IN: tuple[Reader, ...] = (
    SharedFolder(),
    *(AGENT_FILES | {"serena": Serena()}).values(),
    MemoryBank(),
    DecisionRecords(),
    Orchestkit(),
    KnowledgeGraph(),
    Specwright(),
    Engram(),
    ClaudeMem(),
    CoreMemory(),
    BasicMemory(),
)
# Import's own formats, and the conversations, go by these names.
_RESERVED = ("import", "export", "backup", "csv", "conversations")


@cache
def readers() -> dict[str, Reader]:
    """Map each tool to its reader. Of two that recognize a file, the earlier one reads it."""
    every = (*_BUILT_IN, *_plugins()[0], MarkdownFolder())  # the last takes any Markdown
    return {reader.tool: reader for reader in every}


def is_tool(name: str) -> bool:
    """Tell whether a name is a reader's, even one that did not load, and so is no path."""
    return name in readers() or name in dict(_plugins()[1])


def plugin_suffixes() -> tuple[str, ...]:
    return tuple(suffix for plugin in _plugins()[0] for suffix in plugin.suffixes)


def plugin_problems(places: Places) -> dict[str, Problem]:
    """Say by name which plug-ins cannot be loaded, or fail to look for their sources."""
    loaded, failed = _plugins()
    errors = [*failed, *((plugin.tool, plugin.try_discover(places)[1]) for plugin in loaded)]
    return {name: Problem(f"plug-in {name}", None, error) for name, error in errors if error}


@cache
def _plugins() -> tuple[list[PluginReader], list[tuple[str, str]]]:
    return load_plugins({*_RESERVED, MarkdownFolder.tool, *(reader.tool for reader in _BUILT_IN)})
