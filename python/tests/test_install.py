"""Each way of installing gives a package that solves outside the checkout, with only NumPy."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# Optimising would only make this slower: the other tests run on `pip install ./python` as it is.
QUICK_BUILD = {
    "CARGO_TARGET_DIR": str(ROOT / "target/install"),
    "CARGO_PROFILE_RELEASE_OPT_LEVEL": "0",
}


def run(*command, cwd):
    done = subprocess.run(
        command,
        cwd=cwd,
        env=os.environ | QUICK_BUILD,
        check=True,
        stdout=subprocess.PIPE,
        text=True,
    )
    return done.stdout


@pytest.fixture
def checkout(tmp_path):
    """What a fresh clone would hold, with the changes that are not committed yet."""
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(lambda name: (ROOT / name).is_file(), names.split("\0")):
        (tmp_path / "clone" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / "clone" / name)
    return tmp_path / "clone"


def install_and_solve(folder, source):
    run(sys.executable, "-m", "venv", "venv", cwd=folder)
    run("venv/bin/pip", "install", "-q", source, cwd=folder)
    shutil.rmtree(folder / "clone", ignore_errors=True)
    script = "import pygridpath as gp; print(gp.Harvest().solve([[3, 1, 1], [2, 5, 1]]).total)"
    assert run("venv/bin/python", "-c", script, cwd=folder) == "11\n"
    installed = run("venv/bin/pip", "freeze", cwd=folder).replace("==", " ").splitlines()
    assert [line.split()[0] for line in installed] == ["numpy", "pygridpath"]


def test_a_wheel_built_from_the_sdist_is_abi3_typed_and_works(checkout, tmp_path):
    run(sys.executable, "-m", "maturin", "sdist", "--out", tmp_path, cwd=checkout / "python")
    shutil.rmtree(checkout)
    [sdist] = tmp_path.glob("pygridpath-*.tar.gz")
    run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", sdist, cwd=tmp_path)
    [wheel] = tmp_path.glob("pygridpath-*-cp311-abi3-*.whl")
    install_and_solve(tmp_path, wheel)
    [package] = tmp_path.glob("venv/lib/*/site-packages/pygridpath")
    assert (package / "py.typed").exists() and (package / "_core.pyi").exists()


def test_installs_from_a_git_url(checkout, tmp_path):
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Snapshot"]):
        run("git", *step, cwd=checkout)
    install_and_solve(tmp_path, f"git+{checkout.as_uri()}#subdirectory=python")
