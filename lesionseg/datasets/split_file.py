"""A user's own split, as a CSV file saved from a spreadsheet."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from lesionseg.datasets.cases import SPLIT_WORDS, Case, DataSet
from lesionseg.errors import LesionsegError
from lesionseg.states import Split
from lesionseg.tables import LESION, PATIENT, SPLIT, Names, Row, read_table, rows_by_photo

SET_COLUMN = "trained_as"
"""In a run's `split.csv`: the place and the name of each case's data set."""
Groups = dict[Path, str]
"""The patient or lesion of each photo that has one."""


def apply_split_file(path: Path, sets: Sequence[DataSet]) -> tuple[list[DataSet], Groups]:
    """Give the cases the file's splits, and return each case's group beside them.

    A case is named by its id or its file name. Cases whose split is `unused` are left out.
    """
    table = read_table(path, (*SPLIT, *PATIENT, *LESION), "a 'split' or 'patient' column")
    splits: dict[Case, Split | None] = {}
    rows, problems = {}, []
    for cases, own in _by_set(table, sets):
        names = Names((case, case.id, case.image) for case in cases)
        for row in own:
            if len(found := names.find(row.image)) != 1:
                problems.append(f"Line {row.line}: {row.image} names {len(found)} images, not one.")
                continue
            (case,), text = found, row.get(SPLIT)
            split = (SPLIT_WORDS | {"unused": Split.UNUSED}).get(text.lower())
            if text and not split:
                problems.append(f"Line {row.line}: '{text}' is not train, val, test or unused.")
            if splits.setdefault(case, split) != split:
                problems.append(
                    f"Line {row.line}: {row.image} is in both {splits[case]} and {split}."
                )
            rows[case] = row
    unlisted = (case for data in sets for case in data.cases if case not in splits)
    problems += [
        f"{case.id} is not listed. Give it the split 'unused' to omit it." for case in unlisted
    ]

    def split_cases(data: DataSet) -> Iterator[Case]:
        for case in data.cases:
            if splits.get(case, Split.UNUSED) is not Split.UNUSED:
                yield replace(case, split=splits[case] or case.split)

    # As plain folders, so that no rule of a challenge redraws what the user chose.
    chosen = [replace(data, kind="folder", cases=tuple(split_cases(data))) for data in sets]
    groups = _groups(rows)
    if problems := problems + _divided(chosen, groups):
        raise LesionsegError.listing(f"{path.name} cannot be used:", problems)
    return chosen, groups


def read_groups(path: Path, sets: Sequence[DataSet], check_splits: bool) -> Groups:
    """From a table that need not list every case, and gives no splits."""
    table = read_table(path, (*PATIENT, *LESION), "a 'patient' or 'lesion' column")
    names = Names((case, case.id, case.image) for data in sets for case in data.cases)
    groups = _groups(rows_by_photo(path, table, names))
    if check_splits and (problems := _divided(sets, groups)):
        raise LesionsegError.listing(f"The data's own splits do not fit {path.name}:", problems)
    return groups


def _by_set(
    table: list[Row], sets: Sequence[DataSet]
) -> Iterator[tuple[Sequence[Case], list[Row]]]:
    """A run's own file may have the same id in several sets, and sets that are not asked for."""
    parts = defaultdict(list)
    for row in table:
        parts[row.get([SET_COLUMN.replace("_", "")])].append(row)
    if "" in parts or not parts:
        yield [case for data in sets for case in data.cases], table
        return
    for place, data in enumerate(sets, 1):
        ids = {case.id for case in data.cases}
        fit = {
            label: (
                sum(row.image in ids for row in rows),
                label.endswith(f" {data.name}"),
                label.startswith(f"{place} "),
            )
            for label, rows in parts.items()
        }
        yield data.cases, parts[max(fit, key=lambda label: fit[label])]


def _groups(rows: dict[Case, Row]) -> Groups:
    """A photo with no patient goes with its lesion, and so with any patient that the lesion has."""
    patients = defaultdict(set)
    for row in rows.values():
        if row.get(PATIENT):
            patients[row.get(LESION).casefold()].add(row.get(PATIENT))
    groups = {}
    for case, row in rows.items():
        known = patients[lesion] if (lesion := row.get(LESION).casefold()) else set()
        if group := row.get(PATIENT) or (min(known) if len(known) == 1 else lesion):
            groups[case.image] = f"group {group.casefold()}"
    return groups


def _divided(sets: Sequence[DataSet], groups: Groups) -> list[str]:
    splits = defaultdict(set)
    for case in (case for data in sets for case in data.cases if case.image in groups):
        splits[groups[case.image]].add(case.split or Split.TRAIN)
    return [
        f"The {group} is in {' and '.join(sorted(found))}. Put all of it in one split."
        for group, found in splits.items()
        if len(found) > 1
    ]
