"""All that a plug-in needs to add a source; docs/extending.md describes each name.

These names are stable. The modules that they come from are not.
"""

from recall.model.entry import Draft, Importance
from recall.sources.protocol import (
    Places,
    Pointer,
    Problem,
    Reader,
    Record,
    Sample,
    Source,
    Unreadable,
)
from recall.sources.readers.files import read_text
from recall.sources.readers.notes import read_markdown
from recall.sources.readers.project_lookup import project_of_folder

__all__ = [
    "Draft",
    "Importance",
    "Places",
    "Pointer",
    "Problem",
    "Reader",
    "Record",
    "Sample",
    "Source",
    "Unreadable",
    "project_of_folder",
    "read_markdown",
    "read_text",
]
