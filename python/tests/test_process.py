"""The GIL, Ctrl-C, cancelling, forking and exiting. A job that is not stopped runs for hours."""

import pytest

WAYS = {
    "solve": "job.problem.solve(job.grid, with_path=False)",
    "batch": "list(gp.solve_batch([job] * 3))",
    "client": "gp.Client(sys.argv[1]).solve(job)",
}


@pytest.mark.parametrize("way", WAYS)
def test_other_threads_run_during_a_job_and_ctrl_c_stops_it(python, serve, way):
    script = f"""
        job = endless()
        # A shell starts its background jobs with this signal ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            {WAYS[way]}
        except KeyboardInterrupt:
            print("stopped", gp.Booster().solve([[1, 1]]).jumps)
    """
    assert python(script, serve().url) == "stopped 1\n"


def test_a_quick_job_is_not_held_up_and_dropping_the_iterator_ends_the_workers(python):
    script = """
        def workers():
            tasks = (f"/proc/self/task/{task}/comm" for task in os.listdir("/proc/self/task"))
            try:
                return sum(open(task).read().startswith("gridpath") for task in tasks)
            except OSError:
                return workers()

        results = gp.solve_batch([endless(), gp.Job(gp.Booster(), [[1]])], max_concurrency=2)
        print(next(results).index, workers() > 0)
        del results
        while workers():
            time.sleep(0.01)
    """
    assert python(script) == "1 True\n"


def test_dropping_the_iterator_cancels_its_jobs_on_the_server(python, serve):
    script = """
        client = gp.Client(sys.argv[1])
        results = client.solve_batch([endless(), gp.Job(gp.Booster(), [[1]])])
        print(next(results).index)
        while not client.info().running_jobs:
            time.sleep(0.01)
        del results
        while client.info().running_jobs:
            time.sleep(0.01)
    """
    assert python(script, serve("--workers", "2", "--max-job-time", "1h").url) == "1\n"


def test_a_forked_child_solves_every_way_while_its_parent_is_in_a_batch(python, serve):
    script = """
        client, job = gp.Client(sys.argv[1]), gp.Job(gp.Descent(), np.ones((300, 300)))
        batches = [solve([job] * 400) for solve in (gp.solve_batch, client.solve_batch)]
        for _ in range(10):
            assert all(next(batch).solution for batch in batches)
            if (child := os.fork()) == 0:
                solution = job.problem.solve(job.grid)
                for solve in gp.solve_batch, client.solve_batch:
                    assert [result.solution for result in solve([job] * 50)] == [solution] * 50
                try:
                    list(batches[0])
                except RuntimeError as error:
                    sys.exit(0 if "forked child" in str(error) else 1)
                sys.exit(2)
            assert os.waitpid(child, 0)[1] == 0
        print([len(list(batch)) for batch in batches])
    """
    assert python(script, serve().url) == "[390, 390]\n"


def test_the_interpreter_exits_cleanly_amid_jobs_and_solves_in_its_exit_handlers(python, serve):
    script = """
        import atexit, itertools
        client, job, tiny = gp.Client(sys.argv[1]), endless(), gp.Job(gp.Booster(), [[1, 1]])
        open_batches = [solve([job, tiny]) for solve in (gp.solve_batch, client.solve_batch)]
        [next(batch) for batch in open_batches]
        for work in (
            lambda: job.problem.solve(job.grid, with_path=False),
            lambda: list(gp.solve_batch([job])),
            lambda: client.solve(job),
            lambda: [tiny.problem.solve(tiny.grid) and 0 for _ in itertools.count()],
        ):
            threading.Thread(target=work, daemon=True).start()
        atexit.register(lambda: print(next(gp.solve_batch([tiny])).solution.jumps))
        time.sleep(0.1)
    """
    assert python(script, serve().url) == "1\n"
