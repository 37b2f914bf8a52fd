"""The reviewed cases of a results folder, as a data set."""

from pathlib import Path

from lesionseg.datasets.cases import Case, DataSet
from lesionseg.errors import LesionsegError
from lesionseg.results.folder import ResultsFolder
from lesionseg.results.refreshing import refresh


def reviewed_cases(path: Path) -> DataSet:
    """Accepted outlines, and photos marked as bare skin. The model's guesses are no labels."""
    with ResultsFolder(path) as folder:
        decided = [refresh(folder, e) for e in folder.record.entries() if e.decision and e.has_mask]
    cases, problems = [], []
    for entry in decided:
        if entry.photo.gone:
            problems.append(
                f"{entry.image} has moved or changed since its review. Find it with "
                "`lesionseg review --photos`, or reject the case there."
            )
        elif entry.decision:  # Unless its mask has been edited since.
            files = path / entry.photo.path, path / entry.mask_file
            cases.append(Case(entry.name, *files, follows_exif=entry.photo.follows_exif))
    if not cases and not problems:
        raise LesionsegError(f"{path} has no reviewed case. Run `lesionseg review` on it first.")
    return DataSet("folder", path.resolve().name, tuple(cases), tuple(problems))
