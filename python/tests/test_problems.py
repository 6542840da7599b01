import copy
import dataclasses
import os
import pickle
import re
import subprocess

import numpy as np
import pygridpath as gp
import pytest

STAY = gp.StepTable(0, [0, 0])
PROBLEMS = [
    gp.Booster(),
    gp.Descent(objective="min", max_step=2, step_penalty=0.5, end_col=-1),
    gp.Harvest(start_cols=np.array([0, 1, -1])),
    gp.Trellis(objective="min", steps=[gp.StepTable(-2, [0, 0, np.nan, 0, 0])]),
    gp.Trellis.ctc([1, 2]),
    gp.Ridges(objective="max", count=2, max_gap=2),
]
GRID = np.array([[1, 2, 3], [4, 5, 6], [4, 9, 1]])


@pytest.mark.parametrize("problem", PROBLEMS, ids=repr)
def test_problems_are_immutable_and_survive_pickling_and_their_repr(problem):
    with pytest.raises(dataclasses.FrozenInstanceError):
        problem.objective = "max"
    spelled = eval(repr(problem), vars(gp) | {"inf": np.inf})
    for twin in pickle.loads(pickle.dumps(problem)), copy.deepcopy(problem), spelled:
        assert (twin, hash(twin)) == (problem, hash(problem))
        assert twin.solve(GRID) == problem.solve(GRID) is not None


@pytest.mark.parametrize("problem", PROBLEMS, ids=repr)
def test_solutions_survive_pickling_and_differ_without_their_paths(problem):
    solution = problem.solve(GRID)
    assert pickle.loads(pickle.dumps(solution)) == solution
    assert problem.solve(GRID, with_path=False) != solution


def test_the_repr_of_a_long_trellis_is_short():
    assert len(repr(gp.Trellis.ctc([1, 2] * 10_000))) < 400


def test_a_total_is_an_int_exactly_where_it_is_exact():
    large = 2**60 + 1
    best = gp.Descent().solve([[large], [large]]).max
    assert (type(best.total), best.total, best.exact_total) == (int, 2 * large, 2 * large)
    assert best.cols.dtype == np.int64
    for best in gp.Descent().solve([[1.0]]).max, gp.Descent(step_penalty=0.5).solve([[1]]).max:
        assert (type(best.total), best.exact_total) == (float, None)


def test_an_objective_leaves_the_other_path_out():
    assert gp.Descent(objective="max").solve(GRID).min is None


def test_negative_columns_and_states_count_from_the_end():
    assert gp.Descent(start_col=-1, end_col=-3).solve(GRID).max.cols.tolist() == [2, 1, 0]
    mapped = gp.Trellis(objective="max", steps=[STAY], state_cols=[2, 0, 0, 1], start_states=[-1])
    assert mapped.solve(GRID).states.tolist() == [3, 3, 3]
    with pytest.raises(gp.JobError, match="start_cols has -4, but there are only 3 columns"):
        gp.Harvest(start_cols=[-4]).solve(GRID)


@pytest.mark.parametrize(
    ("make", "complaint"),
    [
        (lambda: gp.Descent(objective="highest"), 'objective must be "max" or "min"'),
        (lambda: gp.Descent(max_step=-1), "max_step is -1"),
        (lambda: gp.Descent(max_step=1.5), "max_step must be an integer"),
        (lambda: gp.Descent(step_penalty="1"), "step_penalty must be a number"),
        (lambda: gp.Descent(step_penalty=-1), "step_penalty is -1"),
        (lambda: gp.Descent(start_col=2**32 - 1), "start_col is 4294967295"),
        (lambda: gp.Descent(start_col=3), "start_col is 3"),
        (lambda: gp.Harvest(start_cols=2), "start_cols must be a sequence"),
        (lambda: gp.Trellis(objective="max", steps=STAY), "steps must be a sequence"),
        (lambda: gp.Trellis(objective="max", steps=[(0, [0])]), "sequence of StepTable"),
        (lambda: gp.Trellis(objective=None, steps=[STAY]), "objective must be"),
        (lambda: gp.Trellis.ctc([1, 0]), r"tokens\[1\] is 0, but that is the blank"),
        (lambda: gp.Ridges(objective="max", count=0), "count is 0"),
    ],
)
def test_a_bad_option_is_a_job_error_that_names_it(make, complaint):
    with pytest.raises(gp.JobError, match=complaint) as caught:
        make().solve(GRID)
    assert caught.value.code == gp.ErrorCode.INVALID_ARGUMENT == 3
    assert isinstance(caught.value, ValueError)


def test_an_error_keeps_its_code_through_pickling():
    with pytest.raises(gp.JobError) as caught:
        gp.Descent().solve([[2**62], [2**62]])
    assert pickle.loads(pickle.dumps(caught.value)).code is gp.ErrorCode.OUT_OF_RANGE


def test_a_plot_has_a_line_for_each_path_either_way_round():
    from matplotlib.figure import Figure

    solution = gp.Harvest().solve(GRID)
    upright, turned = Figure().subplots(2)
    assert solution.plot(upright, c="black") is upright
    [result] = gp.solve_batch([gp.Job(gp.Harvest(), GRID)])
    result.plot(turned, grid=GRID, transpose=True)
    paths = [path.cols.tolist() for path in solution.paths]
    assert [line.get_xdata().tolist() for line in upright.lines] == paths
    assert [line.get_ydata().tolist() for line in turned.lines] == paths
    assert np.array_equal(turned.images[0].get_array(), GRID.T)
    with pytest.raises(ValueError, match="with_path"):
        gp.Harvest().solve(GRID, with_path=False).plot(upright)


def test_nothing_but_numpy_is_imported_and_a_plot_says_what_it_needs(python):
    printed = python("""
        print(*{"matplotlib", "scipy", "grpc", "torch"} & set(sys.modules))
        sys.modules["matplotlib"] = None
        try:
            gp.Booster().solve([[1]]).plot()
        except ImportError as error:
            print(error)
    """)
    assert printed == "\nplotting needs matplotlib: pip install matplotlib\n"


def test_every_problem_of_the_service_has_its_public_classes():
    proto = subprocess.check_output([os.environ["GRIDPATH_BIN"], "proto"], text=True)
    names = re.findall(r"(\w+) \w+ = ", re.search(r"oneof problem \{(.*?)\}", proto, re.DOTALL)[1])
    assert "Booster" in names
    for name in names:
        assert {name, f"{name}Solution"} <= set(gp.__all__)
        assert hasattr(gp._core.Problem, name.lower())
