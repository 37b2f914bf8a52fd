"""The one exception that users are meant to read."""


class LesionsegError(Exception):
    """A problem with the input. The message names it and the way out."""

    @classmethod
    def listing(cls, heading: str, problems: list[str]) -> "LesionsegError":
        return cls("\n  ".join([heading, *problems]))


def check_format(found: int, supported: int, name: object) -> None:
    """Refuse something stored by a later release."""
    if found > supported:
        raise LesionsegError(
            f"{name} has format version {found}, but this lesionseg reads up to {supported}. "
            "Upgrade lesionseg to open it."
        )


def missing_extra(work: str, extra: str, error: ModuleNotFoundError) -> LesionsegError:
    return LesionsegError(
        f"{work} needs {error.name}, which a plain install leaves out. In the folder of "
        f'lesionseg\'s source, add it with: pip install ".[{extra}]"'
    )
