"""`python -m tests.faults [crashes] [reads] [outages] [overload]`"""

import argparse
import resource
import shutil
import sys
import tempfile
from pathlib import Path

import uvloop

from tests.faults.drills import DRILLS
from tests.faults.rig import Rig

MEMBERS = 100
OPEN_FILES = 20_000


def main():
    parser = argparse.ArgumentParser(prog="make faults", description="Breaks a site of its own, on loopback.")
    parser.add_argument("drills", nargs="*", metavar="DRILL", help=f"{', '.join(DRILLS)}; all by default")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scale", type=float, default=1.0, help="0.1 makes each drill a tenth as long")
    options = parser.parse_args()
    if unknown := set(options.drills) - set(DRILLS):
        parser.error(f"there is no drill named {', '.join(unknown)}")
    sys.stdout.reconfigure(line_buffering=True)
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(OPEN_FILES, most), most))
    for name in options.drills or DRILLS:
        folder = Path(tempfile.mkdtemp(prefix="hubbub-faults-"))
        print(f"\n{name}, seed {options.seed}. A failure leaves the data and logs in {folder}.")
        with Rig(folder, members=MEMBERS) as rig:
            uvloop.run(DRILLS[name](rig, options.seed, options.scale))
        shutil.rmtree(folder)


main()
