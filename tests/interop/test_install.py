"""Both ways of `cargo install --locked` give a binary that works outside the checkout."""

import os

from processes import ROOT, run

# One folder for both, kept between runs, so that the dependencies are built once.
TARGET = ROOT / "target/install"


def install_and_use(folder, *source):
    # Optimising would only make this slower: the release build is what the other topics test.
    flags = ["--locked", "--debug", "--root", folder, "--target-dir", TARGET]
    env = os.environ | {"CARGO_PROFILE_DEV_OPT_LEVEL": "0", "CARGO_INCREMENTAL": "0"}
    run("cargo", "install", *flags, *source, cwd=folder, env=env, timeout=3600)

    gridpath = folder / "bin/gridpath"
    (folder / "field.txt").write_text("[[3,1,1],[2,5,1],[1,5,5],[2,1,1]]")
    assert run(gridpath, "harvest", "--judge", "field.txt", cwd=folder) == "24\n"
    proto = (ROOT / "proto/gridpath/v1/gridpath.proto").read_text()
    assert run(gridpath, "proto", cwd=folder) == proto
    assert "harvest" in run(gridpath, "completions", "bash", cwd=folder)


def test_installs_from_a_git_url(checkout, tmp_path):
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Snapshot"]):
        run("git", *step, cwd=checkout)
    install_and_use(tmp_path, "--git", checkout.as_uri(), "gridpath")


def test_installs_from_an_unpacked_package(checkout, tmp_path):
    run("cargo", "package", "--locked", "--no-verify", "--target-dir", tmp_path, cwd=checkout)
    [crate] = (tmp_path / "package").glob("*.crate")
    (tmp_path / "unpacked").mkdir()
    run("tar", "-xf", crate, cwd=tmp_path / "unpacked")
    # A package's files all bear one old date, by which Cargo would take a stale build for fresh.
    for path in (tmp_path / "unpacked").rglob("*"):
        os.utime(path)
    install_and_use(tmp_path, "--path", tmp_path / "unpacked" / crate.stem)
