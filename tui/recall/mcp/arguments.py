"""The arguments of each tool. Their descriptions are what an agent reads."""

import ast
import json
import re
from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from recall.model.entry import MAX_ID, Importance
from recall.model.errors import InvalidInput
from recall.system.config import MIN_BUDGET

MAX_HITS = 1_000
_LIST_STARTS = ('["', "['")


def _no_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it should be a number")
    return value


def _decoded(value: Any) -> Any:
    """Decode a list or a null that was sent as text, in JSON's spelling or Python's."""
    if isinstance(value, str):
        text = value.strip()
        if text in ("null", "None"):
            return None
        if text[:1] + text[-1:] in ("[]", '""'):
            for decode in (json.loads, ast.literal_eval):
                with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                    return _decoded(decode(text))
    return value


def _as_list(value: Any) -> Any:
    """Also take a lone item, items between commas, and a list's text inside another list."""
    match value:
        case [str(only)] if only.startswith(_LIST_STARTS):
            return inner if isinstance(inner := _decoded(only), list) else value
        case str() if value.lstrip().startswith(_LIST_STARTS):
            raise ValueError("it should be a list, and this text is not valid JSON")
        case str():
            items = re.sub(r"^\s*\[([^\],]*,[^\]]*)\]\s*$", r"\1", value, count=1).split(",")
            return [item.strip() for item in items if item.strip()]
        case int():
            return [value]
    return value


def _is_text(annotation: Any) -> bool:
    return annotation in (str, str | None)


def _lower_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Id = Annotated[int, Field(ge=0, le=MAX_ID), BeforeValidator(_no_flag)]
Ids = Annotated[list[Id], BeforeValidator(_as_list)]
Tags = Annotated[list[Annotated[str, Field(coerce_numbers_to_str=True)]], BeforeValidator(_as_list)]
Level = Annotated[Literal["strategic", "operational", "tactical"], BeforeValidator(_lower_case)]

_LEVELS = (
    "strategic: lasting decisions. operational (default): conventions and fixes. "
    "tactical: this task only."
)


class Arguments(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    @classmethod
    def parse(cls, given: dict[str, Any]) -> Self:
        # Some hosts and models send every value as text.
        given = given | {
            name: _decoded(given[name])
            for name, field in cls.model_fields.items()
            if name in given and not _is_text(field.annotation)
        }
        # Some hosts send null for every argument that the agent left out.
        try:
            return cls.model_validate({k: v for k, v in given.items() if v is not None})
        except ValidationError as error:
            faults = (
                f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"
                for fault in error.errors()[:5]
            )
            raise InvalidInput(
                f"Correct the arguments and call again ({'; '.join(faults)})."
            ) from None

    @classmethod
    def input_schema(cls) -> dict[str, Any]:
        """Return a flat schema, as several hosts reject `anyOf`, `null` and very large bounds."""
        schema = cls.model_json_schema()
        properties = {name: _plain(field) for name, field in schema["properties"].items()}
        return {"type": "object", "properties": properties, "required": schema.get("required", [])}


def _plain(field: dict[str, Any]) -> dict[str, Any]:
    """Leave out what tells a model nothing, such as an empty default."""
    merged = field | field.get("anyOf", [{}])[0]
    merged["default"] = merged.get("default") or None
    return {
        key: _plain(value) if key == "items" else value
        for key, value in merged.items()
        if key not in ("anyOf", "title") and value not in (None, MAX_ID)
    }


class ScopedArguments(Arguments):
    project_id: str | None = Field(None, description="Default: all.")


class ListingArguments(ScopedArguments):
    include_archived: bool = False
    importance: Level | None = None
    category: str | None = None

    @property
    def levels(self) -> tuple[Importance, ...]:
        return (Importance(self.importance),) if self.importance else ()


class SearchArguments(ListingArguments):
    query: str = Field(
        description='Words or a question. Also "a phrase", AND, OR, NOT, -word, pre* and since:7d.'
    )
    tags: Tags = Field([], description="Any of these.")
    limit: int = Field(20, ge=1, le=MAX_HITS)


class RecallArguments(ListingArguments):
    id: Id | None = None
    topic: str | None = Field(None, description="A part of the topic.")
    tag: str | None = None
    limit: int | None = Field(None, ge=1, le=MAX_HITS, description="Default 20; 50 for context.")
    format: Literal["json", "context"] = "json"
    budget: int | None = Field(None, ge=MIN_BUDGET, description="Most tokens for context.")
    details_offset: int = Field(0, ge=0, description="Characters of details to skip.")


class AskArguments(Arguments):
    question: str
    project_id: str | None = Field(None, description="Default: this project.")


class ConversationArguments(Arguments):
    project_id: str | None = Field(None, description="Default: this project.")
    all_projects: bool = Field(False, description="Only if the user asks.")


class ConversationSearchArguments(ConversationArguments):
    query: str = Field(
        "",
        description='Words or a question. Also "a phrase", file:src/app.py, agent:codex and'
        " since:7d. Leave out for the latest.",
    )
    limit: int = Field(8, ge=1, le=MAX_HITS)


class ConversationReadArguments(ConversationArguments):
    id: str = Field(coerce_numbers_to_str=True)
    message_id: Id | None = Field(None, description="A hit's, to start reading there.")
    offset: int = Field(0, ge=0, description="A reply's next_offset.")


class StoreArguments(Arguments):
    topic: str = Field(description="A short title.")
    summary: str = Field(description="The fact and its reason, in a sentence or two.")
    tags: Tags = Field(
        description="Reuse those of memory_list_tags.",
        json_schema_extra={"minItems": 1},
    )
    details: str | None = Field(None, description="Markdown: evidence, paths, rejected options.")
    project_id: str | None = Field(
        None, description="The project folder's name. Leave out if true everywhere."
    )
    source: str | None = None
    importance: Level | None = Field(None, description=_LEVELS)
    category: str | None = Field(None, description="Such as decision, pattern or tip.")


class UpdateArguments(Arguments):
    id: Id
    topic: str | None = None
    summary: str | None = None
    details: str | None = None
    tags: Tags | None = None
    project_id: str | None = Field(None, description="Empty: global.")
    source: str | None = None
    importance: Level | None = None
    category: str | None = None
    archived: bool | None = None
    related_to: Ids = Field([], max_length=MAX_HITS, description="Ids to link as related.")


class LinkArguments(Arguments):
    source_id: Id
    target_id: Id
    relation_type: str = Field("related", description="Such as supersedes or depends_on.")
    remove: bool = False


class DeleteArguments(Arguments):
    id: Id
    permanent: bool = Field(False, description="Delete: only for a mistake, or if asked.")
