"""A user's own split, as a CSV file saved from a spreadsheet."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from lesionseg.datasets.cases import SPLIT_WORDS, Case, DataSet
from lesionseg.errors import LesionsegError
from lesionseg.states import Split
from lesionseg.tables import LESION, PATIENT, SPLIT, Names, read_table


def apply_split_file(path: Path, sets: Sequence[DataSet]) -> tuple[list[DataSet], dict[str, str]]:
    """Give the cases the file's splits, and return each case's group beside them.

    A case is named by its id or its file name. Cases whose split is `unused` are left out.
    """
    ids = Names((case.id, case.id, case.image) for data in sets for case in data.cases)
    splits: dict[str, Split | None] = {}
    groups: dict[str, str] = {}
    problems = []
    for row in read_table(path, (*SPLIT, *PATIENT, *LESION), "a 'split' or 'patient' column"):
        line, name, split, group = row.line, row.image, row.get(SPLIT), row.get((*PATIENT, *LESION))
        if len(found := ids.find(name)) != 1:
            problems.append(f"Line {line}: {name} names {len(found)} images, not one.")
            continue
        (case_id,) = found
        word = (SPLIT_WORDS | {"unused": Split.UNUSED}).get(split.lower())
        if split and not word:
            problems.append(f"Line {line}: '{split}' is not train, val, test or unused.")
        if splits.setdefault(case_id, word) != word:
            problems.append(f"Line {line}: {name} is in both {splits[case_id]} and {word}.")
        if group:
            groups[case_id] = f"group {group.casefold()}"

    splits_of_group = defaultdict(set)
    for data in sets:
        for case in data.cases:
            if case.id not in splits:
                problems.append(f"{case.id} is not listed. Give it the split 'unused' to omit it.")
            elif case.id in groups and splits[case.id] != Split.UNUSED:
                splits_of_group[groups[case.id]].add(splits[case.id] or case.split or Split.TRAIN)
    problems += [
        f"The {group} is in {' and '.join(sorted(found))}. Put all of it in one split."
        for group, found in splits_of_group.items()
        if len(found) > 1
    ]
    if problems:
        raise LesionsegError.listing(f"{path.name} cannot be used:", problems)

    def split_cases(data: DataSet) -> Iterator[Case]:
        for case in data.cases:
            if splits[case.id] != Split.UNUSED:
                yield replace(case, split=splits[case.id] or case.split)

    # As plain folders, so that no rule of a challenge redraws what the user chose.
    return [replace(data, kind="folder", cases=tuple(split_cases(data))) for data in sets], groups
