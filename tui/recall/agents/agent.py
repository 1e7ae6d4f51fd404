"""The `Agent` type, which holds all that is particular to one coding agent, and its parts.

The start hook imports every agent's description. So paths are functions that are called when
needed, and parsers are imported on first use.
"""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from recall.text.decoding import decode_as_agents_do
from recall.text.json_values import as_table
from recall.text.rule_syntax import ANY_IMPORT

if TYPE_CHECKING:
    from recall.text.front_matter import FrontMatter

HookEvent = dict[str, Any]
# Where a hook stands in its settings file: its event, its group, and its index in the group.
HookPlace = tuple[str, int, int]

# Set for an agent that recall itself has started, through `--tool`.
NESTED_VARIABLE = "RECALL_NESTED"
SERVER, HOOKS = "server", "hooks"
SESSION_START = "SessionStart"
START_SECONDS = 10
REMINDER_SECONDS = 3


class QueryDatabase(Protocol):
    def __call__(self, path: Path, sql: str, arguments: Sequence[object] = ()) -> list[Any]:
        """Run SQL on another program's database. One that is missing or damaged gives no rows."""


class ProjectFinder(Protocol):
    """Finds the project that an agent's memory folder belongs to. None stands for all projects."""

    @property
    def checkouts(self) -> Mapping[str, Path]:
        """The root of each known project, by its name."""

    def by_folder(self, folder: str) -> str | None:
        """Name the project of a working folder that the agent recorded."""

    def by_slug(self, memory: Path, slug: str, encode: Callable[[Path], str]) -> str:
        """Name the project of the folder that `encode` turns into `slug`."""

    def by_name(self, memory: Path, name: str | None) -> str:
        """Name the project that `memory` had before, else the named one, else the current one."""


class MemoryFolder(NamedTuple):
    """A folder of notes. If it is missing while `anchor` exists, its notes were deleted."""

    path: Path
    project: str | None
    anchor: Path | None = None


class Lesson(NamedTuple):
    """A section of a memory file that covers many projects. `folder` is where it applies."""

    title: str
    kind: str
    text: str
    line: int
    folder: str | None


class FileSet(NamedTuple):
    """Markdown files that sync reads as one source type: a tool's instructions, or its memory."""

    tool: str
    title: str
    # Files and folders at a project's root or in any subfolder.
    names: tuple[str, ...] = ()
    # The user's own files and folders, which hold for every project.
    personal: Callable[[], Iterable[Path]] = tuple
    suffixes: tuple[str, ...] = (".md", ".markdown")
    # Whether its files in the folders above a project count too.
    above: bool = False
    # How many `@` imports deep its files are followed.
    hops: int = 0
    # The agent that writes these files. Files without one are instructions.
    author: str | None = None
    # Finds the folders that it keeps for projects, outside their checkouts.
    folders: Callable[[ProjectFinder], Iterable[MemoryFolder]] | None = None
    # Names of folders that hold a folder of notes for each subagent.
    subagent_folders: tuple[str, ...] = ()
    # Splits a file's body, given the number of its first line. Without it a file is one note.
    lessons: Callable[[str, int], Iterable[Lesson]] | None = None
    # Names of the files whose lessons belong to various projects.
    cross_project_files: tuple[str, ...] = ()
    # Tells whether a file given to `recall import` is one of these. Without it the name decides.
    recognizes: "Callable[[Path, FrontMatter], bool] | None" = None


class StartFolder(NamedTuple):
    """The folder that an agent starts in, the checkout around it, and the main checkout."""

    folder: Path
    root: Path
    main_root: Path
    # Its subfolders that hold instruction files. The start hook has no use for them.
    below: tuple[Path, ...] = ()

    def from_filesystem_root(self) -> list[Path]:
        return [*reversed(self.folder.parents), self.folder]

    def from_project_root(self) -> list[Path]:
        return [path for path in self.from_filesystem_root() if path.is_relative_to(self.root)]

    def up_to_project_root(self) -> list[Path]:
        return self.from_project_root()[::-1]


class LoadStep(NamedTuple):
    """Files that an agent looks for in each of some folders."""

    folders: Callable[[StartFolder], Iterable[Path]]
    # A name such as `rules/*.md` stands for the rule files in that folder and below it.
    names: tuple[str, ...]
    # What these files are to the agent. Without it, where a file lies says enough.
    reason: str = ""
    # How many `@` imports deep it follows.
    hops: int = 0
    # Whether the files may import from anywhere, through `~/` too.
    personal: bool = False
    # Whether only the first name found in a folder is loaded.
    first_only: bool = False
    # The limit for the step's files together, or for each index.
    max_bytes: int | None = None
    max_lines: int | None = None
    # The step to take instead when this one finds nothing but rule files.
    otherwise: "LoadStep | None" = None
    # Whether it takes this step in a subfolder too, once it reads a file there.
    nested: bool = False
    # Whether a find at the start rules `otherwise` out in subfolders as well.
    decides_once: bool = False
    # Whether the file is an index of the notes beside it, which the agent opens when it needs them.
    is_index: bool = False
    # When the step is taken, if not at the start.
    occasion: str = ""
    # The setting that has switched the step off.
    switched_off: str = ""


class Loading(NamedTuple):
    """What an agent loads by itself. `steps` are in its order, and follow its settings."""

    steps: Callable[[StartFolder], Iterable[LoadStep]]
    # Lists the globs that limit a rule, as the agent reads them from the rule's text.
    rule_globs: Callable[[str], tuple[str, ...]] = lambda text: ()
    # Whether a rule must be marked as always on. Otherwise every rule without globs is loaded.
    rules_opt_in: bool = False
    drops_comments: bool = False
    # The pattern of an `@` import, whose group is the path.
    import_syntax: str = ANY_IMPORT
    # Lists the globs, over absolute paths, of the files that its settings leave out.
    excludes: Callable[[StartFolder], Sequence[str]] = lambda start: ()
    # Whether it loads the definitions of MCP tools only when it looks for a tool.
    defers_tools: bool = False
    # Whether all this was confirmed by running the agent, and not only read in its manual.
    confirmed: bool = True


def standard_hook_entry(command: str, timeout: int) -> dict[str, Any]:
    return {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}


def standard_reply(event: str, context: str) -> dict[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}


class Hooks(NamedTuple):
    """An agent's hook events, their limits and their JSON. The defaults are what most share."""

    start_event: str = SESSION_START
    # The events for reminders: with each prompt, and after a tool.
    prompt_event: str | None = "UserPromptSubmit"
    tool_event: str | None = "PostToolUse"
    # For some events, the pattern that limits when our hook runs, such as a tool's name.
    matchers: Mapping[str, str] = {}
    # What each compaction leaves in its transcript, if no event follows one.
    compaction_mark: bytes = b""
    # The tool that reads a file, and the tool that runs a shell line.
    read_tool: str = "Read"
    shell_tool: str = "Bash"
    # The events before a compaction and at the end of a conversation, with their time limits.
    capture_seconds: Mapping[str, int] = {}
    # Whether a resumed conversation still holds the brief that it was given.
    resumes_with_brief: bool = False
    # The longest reply that reaches the model whole.
    max_chars: int = 10_000
    max_tokens: int | None = None
    # Builds an item of the settings' `hooks` from the command and its seconds.
    entry: Callable[[str, int], dict[str, Any]] = standard_hook_entry
    # Builds the reply that adds context, from the event and the text.
    reply: Callable[[str, str], dict[str, Any]] = standard_reply
    # Tells whether an event looks like this agent's.
    recognizes: Callable[[HookEvent], bool] = lambda event: False
    # Where it names its working folder besides `cwd`: a variable, or a list in the event.
    folder_variable: str | None = None
    folders_key: str | None = None

    @property
    def reminder_events(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.prompt_event, self.tool_event)))

    def seconds(self, event: str) -> int:
        """Return how long the agent is told to wait for our hook."""
        usual = REMINDER_SECONDS if event in self.reminder_events else START_SECONDS
        return self.capture_seconds.get(event, usual)


class SettingsFiles(NamedTuple):
    """The files for our MCP server and our hooks, which may be the same one.

    A `.js` file for the hooks is a plug-in, made from `NAME_plugin.js` beside this module.
    """

    server: Path
    hooks: Path
    # A file that takes the place of `hooks` if it already holds our start hook.
    shared_hooks: Path | None = None


def standard_server_entry(command: Sequence[str]) -> dict[str, Any]:
    return {"command": command[0], "args": [*command[1:]]}


class WiredHook(NamedTuple):
    """A hook of ours, as it stands in an agent's settings."""

    event: str
    program: str
    entry: Mapping[str, Any] = {}
    matcher: object = None
    position: tuple[int, int] = (0, 0)


class Obstacle(NamedTuple):
    """A fault in the wiring, and its remedy. `stops` holds `SERVER`, `HOOKS`, both or neither."""

    cause: str
    remedy: str
    stops: tuple[str, ...]


class Wired(NamedTuple):
    """Our entries in one agent's settings, in the scope `user` or `project`."""

    agent: "Agent"
    scope: str
    server: Mapping[str, Any] | None = None
    hooks: tuple[WiredHook, ...] = ()
    hooks_file: Path | None = None
    obstacles: tuple[Obstacle, ...] = ()

    @property
    def works(self) -> bool:
        return not any(obstacle.stops for obstacle in self.obstacles)

    @property
    def parts(self) -> tuple[str, ...]:
        events, hooks = {hook.event for hook in self.hooks}, self.agent.hooks
        present = {
            "server": self.server,
            "start hook": hooks.start_event in events,
            "capture": events.intersection(hooks.capture_seconds),
            "reminders": events.intersection(hooks.reminder_events),
        }
        return tuple(part for part, found in present.items() if found)


class HookRecords(NamedTuple):
    """A file in which an agent keeps facts about hooks, such as trust, by their places."""

    file: Callable[[], Path]
    # Edits its text, given the hooks' file and the new place of each hook that moves or goes.
    follow: Callable[[str, Path, Mapping[HookPlace, HookPlace | None]], str]


class Settings(NamedTuple):
    """Where and how `recall setup` writes an agent's settings."""

    # Gives the files for a project's root, or for None the user's.
    files: Callable[[Path | None], SettingsFiles]
    servers_key: str = "mcpServers"
    server_entry: Callable[[Sequence[str]], dict[str, Any]] = standard_server_entry
    # Fields of a new server entry that the user may change afterwards.
    server_defaults: Mapping[str, Any] = {}
    # Top-level fields that a file with hooks must have.
    hooks_header: Mapping[str, Any] = {}
    # Finds what keeps our entries from working in a folder, such as a lack of trust.
    obstacles: Callable[[Wired, StartFolder], Iterable[Obstacle]] = lambda wired, start: ()
    hook_records: HookRecords | None = None
    # Whether a hook that stands in the user's and in the project's settings runs twice.
    repeats_hooks: bool = False


class McpClient(NamedTuple):
    """How an agent talks to our server, and which part of a reply it shows its model."""

    # What it calls itself in the handshake, where that is not our name for it.
    names: tuple[str, ...] = ()
    shows_text: bool = True
    shows_structured: bool = False


class TranscriptPlace(NamedTuple):
    """A conversation's file, and the working folder that its location implies, if any.

    In a database, `session` names the conversation, and `stamp` changes whenever it does.
    """

    path: Path
    folder: Path | None = None
    session: str = ""
    stamp: str = ""
    modified: int = 0  # nanoseconds, as of a file


class Transcripts(NamedTuple):
    """Where an agent keeps its conversations, how to parse them, and how to go on with one."""

    # Lists all of them. The current project's root helps where a location only hints at a folder.
    find: Callable[[Path, QueryDatabase], Iterable[TranscriptPlace]]
    # Its `TranscriptParser` as `module:name`, so that the start hook need not import it.
    parser: str
    # Its program's arguments before the id of a conversation to resume.
    resume: tuple[str, ...]
    # Its program's arguments before the first prompt of a new conversation.
    start: tuple[str, ...] = ()
    # Whether a transcript records its own working folder, which then outranks its location.
    records_folder: bool = True


class CommandLine(NamedTuple):
    """How to run an agent's program on one prompt from standard input, without letting it write."""

    arguments: tuple[str, ...]
    prints_json: bool = True
    # Environment variables through which it would find the project, and so its secret files.
    project_variables: tuple[str, ...] = ()
    # Whether it trusts the folders above its own, which then must not lie in the shared /tmp.
    needs_private_folder: bool = False
    # Environment variables that hold settings for this one run.
    variables: Mapping[str, str] = {}
    # Gives the arguments that depend on its settings. They follow the others.
    more_arguments: Callable[[], Iterable[str]] = tuple


class Agent(NamedTuple):
    """A coding agent. `name` is its word on our command line, and the name of its program."""

    name: str
    title: str
    loading: Loading
    hooks: Hooks
    settings: Settings
    client: McpClient = McpClient()
    instructions: FileSet | None = None
    # The user's own AGENTS.md files. A project's are shared between agents, as one file set.
    personal_agents_md: Callable[[], Iterable[Path]] = tuple
    memory: FileSet | None = None
    # Lists the folders that it has worked in, as recorded: unchecked, and of any type.
    worked_in: Callable[[QueryDatabase], Iterable[object]] = lambda query: ()
    transcripts: Transcripts | None = None
    command_line: CommandLine | None = None


def read_settings(file: Path) -> dict[str, Any]:
    """Read an agent's JSON settings. A missing or broken file gives none."""
    try:
        text = decode_as_agents_do(file.read_bytes()) if file.is_file() else "{}"
        try:
            return as_table(json.loads(text))
        except ValueError:
            from recall.text import loose_json  # seldom needed, and the start hook comes here

            return as_table(loose_json.loads(text))
    except (OSError, ValueError, RecursionError):
        return {}


def memory_folders_in(parent: Path) -> list[Path]:
    """List the folders `parent/*/memory` that hold a note."""
    return [folder for folder in sorted(parent.glob("*/memory")) if any(folder.rglob("*.md"))]
