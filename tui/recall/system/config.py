"""Reading and writing config.toml. A bad file or key is reported, and its default is used."""

import os
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import platformdirs

from recall.model.errors import RecallError
from recall.system.files import expanded, write_atomically
from recall.text.decoding import decode, encode_like

DEFAULT_BUDGET = 2_000
MIN_BUDGET = 50
TOOLS = ("builtin", "gemini", "qwen", "codex", "claude", "opencode")


def config_dir() -> Path:
    return Path(platformdirs.user_config_dir("recall", appauthor=False))


def data_dir() -> Path:
    return Path(platformdirs.user_data_dir("recall", appauthor=False))


def cache_dir() -> Path:
    return Path(platformdirs.user_cache_dir("recall", appauthor=False))


def passages_dir() -> Path:
    return cache_dir() / "passages"


def config_path() -> Path:
    return config_dir() / "config.toml"


@dataclass(frozen=True, slots=True)
class Config:
    """One field for each key of the file. `problems` holds what was wrong with it."""

    db: str = ""
    theme: str = ""
    budget: int = DEFAULT_BUDGET
    tool: str = "builtin"
    tool_timeout: int = 300
    tips_to_file: bool = False
    markdown_folders: list[str] = field(default_factory=list)
    graph_files: list[str] = field(default_factory=list)
    keys: dict[str, str] = field(default_factory=dict)
    problems: tuple[str, ...] = ()


_KEYS = [setting.name for setting in fields(Config) if setting.name != "problems"]


def load_config() -> Config:
    path = config_path()
    try:
        text = decode(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return Config()
    except OSError as error:
        return Config(problems=(f"{path} cannot be read ({error.strerror}); using the defaults.",))
    import tomllib

    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        return Config(problems=(f"{path} is not valid TOML: {error}; using the defaults.",))
    faults = {key: fault for key, value in table.items() if (fault := _fault(key, value))}
    return Config(
        **{key: value for key, value in table.items() if key not in faults},
        problems=tuple(f"{path}: '{key}' {fault}; it is ignored." for key, fault in faults.items()),
    )


def _fault(key: str, value: Any) -> str | None:
    if key not in _KEYS:
        from difflib import get_close_matches

        near = get_close_matches(key, _KEYS, n=1)
        return f"is not a setting (did you mean '{near[0]}'?)" if near else "is not a setting"
    kind = type(getattr(Config(), key))
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    if type(value) is not kind or not all(isinstance(item, str) for item in items):
        wanted = {
            str: "text in quotes",
            int: "a whole number",
            bool: "true or false",
            list: "a list of texts",
            dict: "a table of texts",
        }
        return f"must be {wanted[kind]}"
    if key == "tool" and value not in TOOLS:
        return f"must be one of {', '.join(TOOLS)}"
    least = MIN_BUDGET if key == "budget" else 1
    if kind is int and value < least:
        return f"must be {least} or more"
    return None


def save_setting(key: str, value: str | int | bool | list[str]) -> None:
    """Set one key, keeping the file's comments, layout and encoding."""
    import tomlkit

    path = config_path()
    try:
        before = path.read_bytes() if path.exists() else b""
        document = tomlkit.parse(decode(before))
        document[key] = value
        write_atomically(path, encode_like(before, tomlkit.dumps(document)))
    except (OSError, tomlkit.exceptions.TOMLKitError) as error:
        raise RecallError(f"'{key}' was not saved to {path} ({error}): mend that file.") from error


def setting_path(text: str) -> Path:
    """Resolve a path from the config, where a relative one starts at the config folder."""
    return expanded(text, config_dir())


def store_path(option: str | Path | None, config: Config) -> Path:
    """Choose the store: `--db`, else RECALL_DB, else `db` in the config, else the data folder."""
    if given := option or os.environ.get("RECALL_DB"):
        return expanded(given)
    return setting_path(config.db) if config.db else data_dir() / "memory.db"
