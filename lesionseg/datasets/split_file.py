"""A user's own split, as a CSV file saved from a spreadsheet."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from lesionseg.datasets.cases import SPLIT_WORDS, Case, DataSet
from lesionseg.errors import LesionsegError
from lesionseg.images.finding import PICTURE_SUFFIXES

ID_COLUMNS = ("id", "image", "imageid", "imagename", "isicid", "file", "filename", "name")
GROUP_COLUMNS = ("patient", "patientid", "group", "groupid", "lesion", "lesionid")


def apply_split_file(path: Path, sets: Sequence[DataSet]) -> tuple[list[DataSet], dict[str, str]]:
    """Give the cases the file's splits, and return each case's group beside them.

    A case is named by its id or its file name. Cases whose split is `unused` are left out.
    """
    ids = _ids_by_name(case for data in sets for case in data.cases)
    splits: dict[str, str] = {}
    groups: dict[str, str] = {}
    problems = []
    for line, name, split, group in _rows(path):
        found = ids.get(_plain(name), set())
        if len(found) != 1:
            problems.append(f"Line {line}: {name} names {len(found)} images, not one.")
            continue
        (case_id,) = found
        word = SPLIT_WORDS.get(split.lower(), split.lower())
        if word not in ("train", "val", "test", "unused", ""):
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
            elif case.id in groups and splits[case.id] != "unused":
                splits_of_group[groups[case.id]].add(splits[case.id] or case.split or "train")
    problems += [
        f"The {group} is in {' and '.join(sorted(found))}. Put all of it in one split."
        for group, found in splits_of_group.items()
        if len(found) > 1
    ]
    if problems:
        raise LesionsegError.listing(f"{path.name} cannot be used:", problems)

    def split_cases(data: DataSet) -> Iterator[Case]:
        for case in data.cases:
            if splits[case.id] != "unused":
                yield replace(case, split=splits[case.id] or case.split)

    # As plain folders, so that no rule of a challenge redraws what the user chose.
    return [replace(data, kind="folder", cases=tuple(split_cases(data))) for data in sets], groups


def _plain(name: str) -> str:
    path = Path(name.lstrip("'").replace("\\", "/").casefold())
    return (path.with_suffix("") if path.suffix in PICTURE_SUFFIXES else path).as_posix()


def _ids_by_name(cases: Iterator[Case]) -> dict[str, set[str]]:
    by_id: dict[str, set[str]] = {}
    by_file = defaultdict(set)
    for case in cases:
        by_id[_plain(case.id)] = {case.id}
        for depth in (1, 2, 3):
            by_file[_plain("/".join(case.image.parts[-depth:]))].add(case.id)
    return by_file | by_id


def _rows(path: Path) -> Iterator[tuple[int, str, str, str]]:
    """Line number, image, split and group of each row below the header."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise LesionsegError(f"{path.name} is not UTF-8. Save it as 'CSV UTF-8'.") from error
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        for header in reader:
            names = [re.sub(r"[\W_]", "", cell.lower()) for cell in header]
            wanted = [
                next((names.index(name) for name in choices if name in names), None)
                for choices in (ID_COLUMNS, ("split", "set", "subset"), GROUP_COLUMNS)
            ]
            if wanted[0] is None or wanted[1:] == [None, None]:
                continue
            for row in reader:
                name, split, group = (
                    row[i].strip() if i is not None and i < len(row) else "" for i in wanted
                )
                if name or split or group:
                    yield reader.line_num, name, split, group
            return
    raise LesionsegError(
        f"{path.name} needs a header with an 'image' column and a 'split' or 'patient' column."
    )
