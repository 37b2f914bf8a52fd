"""lesionseg compare"""

from argparse import Namespace

from lesionseg.evaluation.compare import compare


def run(arguments: Namespace) -> int:
    c = compare([arguments.first, *arguments.others], arguments.metric, arguments.out)
    print(f"{c['data']}: mean {c['metric']} per image on {c['n']} shared cases, with 95% intervals")
    print(f"  {c['first']['name']}: {c['first']['mean']:.4f}")
    for other in c["others"]:
        low, high = other["ci95"]
        difference = f"{other['difference']:+.4f} ({low:+.4f} to {high:+.4f})"
        print(f"  {other['name']}: {other['mean']:.4f}, {difference}, {other['verdict']}")
    print(f"See {arguments.out / 'report.html'}")
    return 0
