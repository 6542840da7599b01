"""The whole command beside `numpy.load` and a numba loop. Usage: arrays.py PATH_OF_GRIDPATH

The script's imports and compiling are not timed. The files are in the page cache for both.
"""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from loops import lowest_total
from timing import by_turns, duration, figure, row, seconds_of, table


def compare(workload: str, path: Path) -> None:
    command = [sys.argv[1], "descent", "--objective", "min", "--csv", str(path)]

    def script() -> list[float]:
        files = sorted(path.iterdir()) if path.is_dir() else [path]
        return [lowest_total(np.load(file)) for file in files]

    def run(*before: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([*before, *command], check=True, capture_output=True, text=True)

    measured = run("time", "-f", "%M")
    totals = [float(result["min"]) for result in csv.DictReader(measured.stdout.splitlines())]
    np.testing.assert_allclose(totals, script(), rtol=1e-12)
    ours, theirs = by_turns(lambda: seconds_of(run), lambda: seconds_of(script))
    peak = f"{int(measured.stderr) * 1024 / 1e6:.0f} MB"
    row(workload, duration(ours), peak, duration(theirs), f"{figure(theirs / ours)}x")


def main() -> None:
    rng = np.random.default_rng(0)
    table("The command on arrays", "input", "gridpath", "its peak memory", "script", "speed-up")
    with tempfile.TemporaryDirectory() as name:
        tiles, large = Path(name, "tiles"), Path(name, "large.npy")
        tiles.mkdir()
        for number in range(3000):
            np.save(tiles / f"{number:04}.npy", rng.random((128, 128), np.float32))
        compare("3,000 tiles of 128² f32", tiles)
        cells = rng.random((8000, 8000), np.float32)
        np.save(large, cells)
        compare("one f32 array of 256 MB", large)
        np.save(large, np.floor(cells * 100))
        compare("the same, of whole numbers", large)


if __name__ == "__main__":
    main()
