"""lesionseg compare"""

from argparse import Namespace

from lesionseg.evaluation.compare import compare
from lesionseg.evaluation.tables import mean_text


def run(arguments: Namespace) -> int:
    comparison = compare([arguments.first, *arguments.others], arguments.metric, arguments.out)
    for s in comparison["sets"]:
        print(f"{s['data']}: mean {arguments.metric} per image on {s['n']} shared cases")
        for entry in (s["first"], *s["others"]):
            text = mean_text(entry)
            if "ci95" in entry:
                low, high = entry["ci95"]
                text += f", {entry['difference']:+.4f} (95% interval {low:+.4f} to {high:+.4f})"
                text += f", {entry['verdict']}"
            print("\n    ".join([f"  {entry['name']}: {text}", *entry["caveats"]]))
    if left_out := comparison["sets_left_out"]:
        print(f"Left out, since not every method was scored on them: {', '.join(left_out)}.")
    print(f"See {arguments.out / 'report.html'}")
    return 0
