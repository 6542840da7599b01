"""Each example client is built and run as docs/clients.md says, and then linted."""

from pathlib import Path

import pytest
from pages import blocks, section
from processes import ROOT, run
from servers import Server

PAGE = "docs/clients.md"
LINTERS = {
    "Python": """
        ruff check --no-cache client.py
        ruff format --no-cache --check client.py
        mypy --strict --follow-imports=silent --python-executable .venv/bin/python client.py
    """,
    "Go": """
        go vet .
        diff main.go <(gofmt main.go)
        go mod tidy -diff
    """,
    # Their builds have run tsc and javac, with every warning an error.
    "Node": "npm run lint",
    "Java": "mvn -B -q checkstyle:check",
    "Rust": """
        rustfmt --check --edition 2024 main.rs
        cargo clippy --locked --example client -- -D warnings
    """,
}
EVERY_DTYPE = """
from client import *
stub = SolverStub(grpc.insecure_channel(sys.argv[1]))
for dtype in "bool", "float16", "uint64", ">u8", ">f4", "int8":
    job = pb.Job(grid=grid(np.eye(2, dtype=dtype)), descent=pb.Descent())
    print(stub.Solve(job).descent.max.total)
"""


@pytest.mark.parametrize("language", LINTERS)
def test_example_prints_the_answers_and_passes_its_linters(
    language, server: Server, checkout: Path
):
    # Cargo would build everything again for a copy.
    root = ROOT if language == "Rust" else checkout
    [commands] = blocks(section(PAGE, language), "sh")
    [shown] = blocks(section(PAGE, "Example clients"), "text")

    output = run(
        "bash", "-ec", commands.replace("127.0.0.1:50051", server.address), cwd=root, timeout=1800
    )
    # Maven resets the colour even when it is told to use none.
    lines = output.replace("\x1b[0m", "").strip().splitlines()
    assert sorted(lines[-5:]) == sorted(shown.splitlines())
    assert server.jobs_done() == 5

    folder = root / "examples" / language.lower()
    run("bash", "-ec", LINTERS[language], cwd=folder, timeout=1800)
    if language == "Python":
        totals = run(folder / ".venv/bin/python", "-c", EVERY_DTYPE, server.address, cwd=folder)
        assert totals.split() == ["2.0"] * 6
