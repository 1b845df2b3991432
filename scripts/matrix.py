"""Run the slow tests: every Blender version, real installs, and SD 1.5's real architecture.

Any arguments go to pytest. It needs root on Debian, and Python 3.11 and 3.13 for Blender.
"""

import os
import sys

from environment import prepare, run

if __name__ == "__main__":
    python = prepare()
    run(python, "scripts/blenders.py", "--all")
    os.environ["CI"] = "true"  # A missing Blender is to fail, not to skip.
    run(python, "-m", "pytest", "-m", "slow", *sys.argv[1:])
