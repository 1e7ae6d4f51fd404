"""The words by which a decision says that it does not hold."""

ENDED = ("superseded", "superceded", "deprecated", "withdrawn", "obsolete")
RETIRED = (*ENDED, "rejected")
NOT_IN_FORCE = (*RETIRED, "proposed", "draft")
