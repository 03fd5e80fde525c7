"""Why a command starts no job. The message is the reply, in Markdown."""

from app.store.tables import RunKind


class MistakeError(Exception):
    """The command, or the repository's config, needs correcting."""

    kind: RunKind = "mistake"


class NotAllowedError(MistakeError):
    kind = "refusal"
