"""Runs the benchmarks: `python benchmarks/run.py [SUITE ...] [--only TEXT]`. It installs the peers first.

A suite is a `bench_NAME.py` in this folder with a `run(report)`. `TRAJVIZ_DATA` names the real data.
"""

import argparse
import importlib
import sys
from importlib.util import find_spec
from pathlib import Path

HERE = Path(__file__).resolve().parent


def main() -> int:
    suites = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(suites)}; all if none")
    parser.add_argument("--only", default="", metavar="TEXT", help="run the rows whose name holds this")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(suites):
        parser.error(f"there is no suite {unknown.pop()}")
    if not all(map(find_spec, ["trajviz_engine", "dtaidistance", "traj_dist_rs"])):
        sys.path.insert(0, str(HERE.parent))
        import bootstrap

        return bootstrap.run("benchmarks", __file__, *sys.argv[1:])
    from harness import Report

    report = Report(arguments.only)
    for suite in arguments.suites or suites:
        print(f"\n## {suite}", flush=True)
        importlib.import_module(f"bench_{suite}").run(report)
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())
