"""The reviewed cases of an output folder, as a data set."""

from contextlib import closing
from pathlib import Path

from lesionseg.datasets.cases import Case, DataSet
from lesionseg.errors import LesionsegError
from lesionseg.record import Record, holds_photo


def reviewed_cases(folder: Path) -> DataSet:
    """Accepted outlines, and photos marked as bare skin. The model's guesses are no labels."""
    with closing(Record(folder)) as record:
        entries = [e for e in record.entries() if e.decision in ("accepted", "no_lesion")]
    if not entries:
        raise LesionsegError(f"{folder} has no reviewed case. Run `lesionseg review` on it first.")
    cases, problems = [], []
    for entry in entries:
        if holds_photo(folder / entry.photo, entry):
            cases.append(Case(entry.name, folder / entry.photo, folder / entry.mask_file))
        else:
            problems.append(
                f"{entry.image} has moved or changed since its review. Find it with "
                "`lesionseg review --photos`, or reject the case there."
            )
    return DataSet("folder", folder.resolve().name, tuple(cases), tuple(problems))
