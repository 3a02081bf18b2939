"""The command, the stubs and the crates' features."""

import subprocess
import sys

import pytest
from samples import ROOT, command

import brickyard


def test_the_package_carries_the_command():
    assert command("--version").stdout == f"brickyard {brickyard.__version__}\n"
    missing = command("info", "absent.tif")
    assert missing.returncode == 1 and "absent.tif" in missing.stderr
    assert command("info").returncode == 2


def test_the_stubs_describe_the_module():
    check = [sys.executable, "-m", "mypy.stubtest", "--mypy-config-file", "mypy.ini", "brickyard._native"]
    done = subprocess.run(check, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("name", brickyard.__all__)
def test_what_is_public_has_a_docstring(name):
    own = getattr(brickyard, name)
    members = [
        member for key, member in vars(own).items() if key[0] != "_" and isinstance(member, property | type(command))
    ]
    assert all(each.__doc__ for each in [own, *members])


def test_an_engine_needs_neither_the_viewer_nor_the_formats():
    def needed(*features):
        tree = ["cargo", "tree", "--locked", "-p", "brickyard", "-e", "normal", "--prefix", "none", *features]
        return {line.split()[0] for line in subprocess.check_output(tree, cwd=ROOT, text=True).splitlines()}

    formats, front_ends = {"brickyard-formats", "zarrs", "tokio"}, {"brickyard-viewer", "egui", "clap", "pyo3"}
    assert needed() & (formats | front_ends) == formats
    assert not needed("--no-default-features", "--features", "figures,native") & (formats | front_ends)
