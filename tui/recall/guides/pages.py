"""What guides and docs have in common: the interface that a plan uses, and the list of commands."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

from recall.codebase.languages.comments import clip
from recall.codebase.manifests import ManifestCommand
from recall.codebase.modules import Module, ModuleIndex
from recall.guides.prose import Prose, purposes_in
from recall.model.gates import outgoing
from recall.model.text import escape_controls
from recall.text.markdown_writing import code, paragraphs, plain

_WARNING = "<!-- `recall {}` rewrites this block: add your own text outside it. -->"


class PageSet(ABC):
    """One kind of output: which pages each module gets, and their text.

    A module's main page holds its prose, then facts from static analysis.
    """

    command: ClassVar[str]  # also the name of the marked block

    def __init__(self, index: ModuleIndex) -> None:
        self.index = index
        self.withheld: dict[str, str] = {}  # why a module with something to say gets no page

    @abstractmethod
    def main_path(self, module_path: str) -> str:
        """Return the path of a module's main page."""

    @abstractmethod
    def facts(self, module: Module, purposes: Mapping[str, str]) -> str:
        """Write the sections that follow the prose on the main page."""

    @abstractmethod
    def possible_pages(self) -> dict[str, str]:
        """Map each file that may hold an earlier page, even if git ignores it, to its folder."""

    def extra_pages(self, module: Module) -> dict[str, str]:
        """Write a module's other pages, by path."""
        return {}

    def body(self, module: Module, prose: Mapping[str, Prose]) -> str:
        """Write the main page below its title. Nothing means that the module gets no page."""
        return paragraphs(prose[module.path].markdown, self.facts(module, purposes_in(prose)))

    def notes(self) -> list[str]:
        """List what the user should know before the pages that were rendered are written."""
        return []

    def render(self, module: Module, prose: Mapping[str, Prose]) -> dict[str, str]:
        """Write the marked block of each of a module's pages, by path."""
        if not (body := self.body(module, prose)):
            return {}
        main = paragraphs(f"# {code(self.index.title(module))}", body)
        warning = _WARNING.format(self.command)
        # The main page records that the module is done, so it is written last.
        texts = self.extra_pages(module) | {self.main_path(module.path): main}
        return {
            path: escape_controls(outgoing(paragraphs(warning, text)))
            for path, text in texts.items()
        }


def command_lines(commands: Sequence[ManifestCommand]) -> list[str]:
    """Give each command that its author describes a line, and the others one line together."""
    lines = [
        f"{code(each.invocation)}: {plain(clip(each.description, 200))}"
        for each in commands
        if each.description
    ]
    bare = ", ".join(code(each.invocation) for each in commands if not each.description)
    return [bare, *lines] if bare else lines
