"""Run the tests. Any arguments go to pytest."""

import sys

from environment import prepare, run

if __name__ == "__main__":
    run(prepare(), "-m", "pytest", *sys.argv[1:])
