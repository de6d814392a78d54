"""The long random walk: tools/python tools/walk.py [--seed N] [--steps N] [--window-steps N]"""

import argparse
import faulthandler
import tempfile
from collections.abc import Callable

from support import walk
from support.window import Window


def take(steps: range, step: Callable[[int], str], verbose: bool) -> None:
    for index in steps:
        try:
            done = step(index)
        except Exception:
            print(f"Step {index} failed. See its episode with --first {index} --verbose")
            raise
        if verbose:
            print(f"Step {index}: {done}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--first", type=int, default=0, help="start at this step's episode")
    parser.add_argument("--steps", type=int, default=9000, help="steps without a window")
    parser.add_argument("--window-steps", type=int, default=1000, help="steps in a real window")
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    faulthandler.enable()
    first = options.first - options.first % walk.EPISODE
    middle = first + options.steps
    with tempfile.TemporaryDirectory() as folder:
        take(range(first, middle), lambda i: walk.step(options.seed, i, folder), options.verbose)
        if options.window_steps:
            with Window(size=(900, 600)) as window:
                steps = range(middle, middle + options.window_steps)
                take(
                    steps, lambda i: walk.step_in(window, options.seed, i, folder), options.verbose
                )
    print(f"{options.steps + options.window_steps} steps were clean")


if __name__ == "__main__":
    main()
