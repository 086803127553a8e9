"""pyproject.toml against the source. `.ci/wheel` tries the wheel itself."""

import ast
import os
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from plsbench.base import InputError
from plsbench.base.extras import MODULES, needing

ROOT = Path(__file__).parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
EXTRAS = PYPROJECT["project"]["optional-dependencies"]
FOLDERS = [path.parent for path in ROOT.glob("*/__init__.py")]
# SoapySDR comes from the system, and pydantic pins its own core.
UNDECLARED = {"SoapySDR", "pydantic_core"}


def imported_by(folders):
    names = set()
    for path in (path for folder in folders for path in folder.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                names |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                names.add(node.module.partition(".")[0])
    return names - sys.stdlib_module_names - UNDECLARED


def distributions(modules):
    providers = metadata.packages_distributions()
    return {canonicalize_name(providers[module][0]) for module in modules}


def named(requirements):
    return {canonicalize_name(Requirement(line).name) for line in requirements}


def test_the_dependencies_are_what_the_source_imports():
    optional = {module for modules in MODULES.values() for module in modules}
    assert distributions(imported_by(FOLDERS) - optional) == named(PYPROJECT["project"]["dependencies"])


def test_each_extra_installs_the_modules_that_it_is_named_for():
    assert MODULES.keys() == EXTRAS.keys() - {"dev", "bench"}
    assert all(distributions(modules) == named(EXTRAS[extra]) for extra, modules in MODULES.items())


def test_every_folder_is_packaged_and_every_requirement_pinned():
    packaged = PYPROJECT["tool"]["setuptools"]["package-dir"]
    assert packaged == {f"plsbench.{folder.name}": folder.name for folder in FOLDERS}
    pins = named(line for line in (ROOT / "constraints.txt").read_text().splitlines() if "==" in line)
    wanted = named(
        [*PYPROJECT["project"]["dependencies"], *(line for each in EXTRAS.values() for line in each)]
    )
    assert wanted - pins == {"plsbench"}


def test_only_an_extras_own_modules_are_blamed_on_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed.deploy", None)
    advice = r'a sweep needs distributed; run pip install "\.\[cluster\]" in a clone'
    with pytest.raises(InputError, match=advice), needing("cluster", "a sweep"):
        __import__("distributed.deploy")
    with pytest.raises(ModuleNotFoundError), needing("cluster", "a sweep"):
        __import__("a_misspelt_module")


def test_a_kernel_with_nowhere_to_be_cached_names_the_fix(tmp_path):
    (tmp_path / "__pycache__").touch()  # a file in the folder's place stops even root
    (tmp_path / "own.py").write_text(
        "from plsbench.base import kernel\n\n@kernel\ndef one():\n    return 1\n"
    )
    blocked = str(tmp_path / "__pycache__")
    environment = os.environ | {"XDG_CACHE_HOME": blocked, "NUMBA_CACHE_DIR": blocked}
    ended = subprocess.run(
        [sys.executable, tmp_path / "own.py"], env=environment, capture_output=True, text=True
    )
    assert "set NUMBA_CACHE_DIR to a folder that you can write" in ended.stderr
