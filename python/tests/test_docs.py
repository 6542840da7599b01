"""The docstrings, the manual and the examples do what they show."""

import doctest
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pygridpath as gp
import pytest
import seam_carving
from matplotlib import pyplot
from skimage import data, io

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "python/examples"


def check(tests):
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    outcomes = [runner.run(test) for test in tests]
    pyplot.close("all")
    assert sum(outcome.attempted for outcome in outcomes) > 0
    assert sum(outcome.failed for outcome in outcomes) == 0


def test_every_public_name_has_a_docstring_whose_examples_run(serve):
    names = {"gp": gp, "np": np, "url": serve().url}
    public = [getattr(gp, name) for name in gp.__all__]
    assert all(item.__doc__ and not item.__doc__.startswith(f"{item.__name__}(") for item in public)
    find = doctest.DocTestFinder().find
    tests = [test for item in public for test in find(item, module=False, globs=names)]
    check([*tests, doctest.DocTestParser().get_doctest(gp.__doc__, {}, "pygridpath", None, 0)])


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_in_the_manual_print_what_they_show(page, serve):
    blocks = re.findall(r"```pycon\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    text = "\n".join(blocks).replace("http://127.0.0.1:50051", serve().url)
    check([doctest.DocTestParser().get_doctest(text, {}, page, None, 0)])


def run_example(name, *arguments):
    command = [sys.executable, EXAMPLES / name, *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_the_resized_photograph_equals_that_of_the_seam_carving_package(tmp_path):
    run_example("resize_by_seams.py", tmp_path / "narrow.png")
    expected = seam_carving.resize(data.astronaut(), (410, 512), energy_mode="backward")
    assert np.array_equal(io.imread(tmp_path / "narrow.png"), expected)


def test_the_readme_shows_the_subtitles_example_as_it_is():
    example = (EXAMPLES / "subtitles.py").read_text()
    assert example in (ROOT / "README.md").read_text() and len(example.splitlines()) < 20


def test_the_ridges_stay_within_a_bin_of_their_tones(tmp_path):
    errors = re.findall(r"\d+", run_example("spectrogram_ridges.py", tmp_path / "ridges.png"))
    assert len(errors) == 3 and max(map(int, errors)) < 4000 / 256
    assert io.imread(tmp_path / "ridges.png").shape[:2] == (480, 640)


def test_ordinary_use_passes_a_strict_type_checker_and_a_wrong_field_does_not(tmp_path):
    (tmp_path / "use.py").write_text("""
import numpy as np, pygridpath as gp
solution = gp.Descent(objective="min").solve([[1, 2.5]], wall=np.float32(1))
assert solution
print(solution.min.total, solution.min.cols[0])
for result in gp.solve_batch([gp.Job(gp.Harvest(), np.eye(2)), gp.Job(gp.Booster(), [[1]])]):
    print(result.index, result.solution)
print(solution.jumps)
""")
    command = [sys.executable, "-m", "mypy", "--strict", "use.py"]
    checked = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert re.findall(r"use.py:(\d+): error", checked.stdout) == ["8"], checked.stdout
