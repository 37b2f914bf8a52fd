"""lesionseg track"""

import sys
from argparse import Namespace
from collections import Counter

from lesionseg.errors import LesionsegError
from lesionseg.exports import changes
from lesionseg.exports.summaries import Summaries
from lesionseg.results.folder import ResultsFolder
from lesionseg.results.record import find_results
from lesionseg.workflows.track import track


def run(arguments: Namespace) -> int:
    if (results := find_results(arguments.results)) is None:
        raise LesionsegError(f"{arguments.results} is not a folder that predict or review wrote.")
    with ResultsFolder(results) as folder:
        lesions, problems = track(folder, arguments.metadata)
        problems += Summaries(folder).write()
    for problem in problems:
        print(problem, file=sys.stderr)
    verdicts = Counter(changes.label(pair) for series in lesions for pair in series.pairs)
    if not verdicts:
        raise LesionsegError(
            "No lesion has two visits to compare. Keep each lesion's photos in a subfolder of its "
            "own, or name their lesions with --metadata."
        )
    print(" ".join(f"{label}: {count}." for label, count in verdicts.most_common()))
    print(f"See {results / 'report.html'}")
    return int(bool(problems))
