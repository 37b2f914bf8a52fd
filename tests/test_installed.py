"""The product as users get it: from a wheel, and through the notebooks."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import rows

ROOT = Path(__file__).parents[1]


def test_the_wheel_is_complete_and_runs_the_demo_outside_the_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for name in ("lesionseg", "conf"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    wanted = {p.relative_to(source) for p in (source / "lesionseg").rglob("*") if p.is_file()}
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--target", site, source], check=True)
    assert [path for path in wanted if not (site / path).exists()] == []

    script = (
        "import sys, lesionseg.conf as c, lesionseg.cli.main as m; print(c); sys.exit(m.main())"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", script, "demo"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site), "HF_HUB_OFFLINE": "1"},
        text=True,
    )
    assert str(site) in printed
    assert json.loads((tmp_path / "demo" / "evaluation" / "metrics.json").read_text())["dice"] > 0.9
    assert len(rows(tmp_path / "demo" / "results" / "results.csv")) == 12


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_and_is_stored_without_outputs(path, tmp_path):
    cells = [cell for cell in json.loads(path.read_text())["cells"] if cell["cell_type"] == "code"]
    assert not any(cell["outputs"] for cell in cells)
    code = "\n".join("".join(cell["source"]) for cell in cells)
    environment = os.environ | {"MPLBACKEND": "agg"}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, check=True)
