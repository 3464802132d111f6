"""A cell of a user's Python is keyed by what that computes."""

import importlib
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest

import langevin_bench as lb
from langevin_bench.config.compose import compose
from langevin_bench.core.errors import CellsFailedError
from langevin_bench.pipeline import resumable, shared_references
from langevin_bench.pipeline.behaviour import target_digest
from langevin_bench.pipeline.cache import CellCache
from langevin_bench.pipeline.cell import Cell
from langevin_bench.pipeline.executor import compute_missing, gather
from langevin_bench.pipeline.fingerprint import program_digest

HEADER = "import os, pathlib, jax, numpy as np, jax.numpy as jnp, langevin_bench as lb\n"
HEADER += "HERE = pathlib.Path(__file__).parent\n"
POTENTIAL = "dim: 2\nsmooth: {function: model.u}"
PENALTY = "dim: 2\nsmooth: sum(x**2)\npenalty: {kind: model.Mine}"
OWN_PENALTY = "class Mine(lb.Penalty):\n    value = lambda self, x: x @ x\n    "
STEP = """
class Mine(lb.Integrator):
    {more}
    def step(self, kernel, x, memory, noise):
        g = kernel.drift(x)
        return lb.Move(x - {scale} * kernel.h * g + kernel.sd * noise.normal[0], g)
"""
FROM_ENVIRONMENT = "float(os.environ['SCALE'])"


def probe(target, **others):
    return {"values": pd.DataFrame({"u": [target.potential(np.ones(target.dim))]})}


@pytest.fixture
def cell(tmp_path, monkeypatch):
    """The cell that a new command would plan for this code."""
    monkeypatch.setenv("SCALE", "1")
    for group in ("target", "algorithm"):
        (tmp_path / group).mkdir()
    (tmp_path / "algorithm/mine.yaml").write_text("integrator: model.Mine")

    def plan(code, target=POTENTIAL, measure=probe):
        (tmp_path / "model.py").write_text(HEADER + code)
        (tmp_path / "target/mine.yaml").write_text("dim: 2\nsmooth: sum(x**2)" if "Move" in code else target)
        groups = ["target", "algorithm"] if "Move" in code else ["target"]
        return Cell.of(measure, **{group: compose(group, "mine", config_dir=tmp_path) for group in groups})

    return plan


def test_names_comments_and_unused_code_cost_no_cell(cell):
    plain = cell("def u(x): return jnp.sum((x - 2) ** 2)").key
    assert cell("# A note\nSHIFT, SPARE = 2, 5\nu = lambda y: jnp.sum((y - SHIFT) ** 2)").key == plain
    assert cell("def u(x): return jnp.sum((x - 2) ** 4)").key != plain
    step = STEP.format(scale=1.0, more="")
    assert cell(step).key == cell(step.replace(" g", " drift") + "# A note").key


@pytest.mark.parametrize(
    "code",
    [
        f"scale = {FROM_ENVIRONMENT}\ndef u(x): return scale * x @ x",
        f"def u(x): return x @ x + jnp.where(x[0] > 1e6, {FROM_ENVIRONMENT}, 0)",
        f"def u(x): return jax.lax.fori_loop(0, 3, lambda i, s: s + np.full(2, {FROM_ENVIRONMENT}) @ x, 0.)",
        f"u = jax.jit(lambda x: jnp.sum((x - np.append(np.zeros(5000), {FROM_ENVIRONMENT})[:, None]) ** 2))",
        "u = jax.custom_jvp(lambda x: x @ x)\n"
        f"u.defjvp(lambda x, t: (x[0] @ x[0], {FROM_ENVIRONMENT} * x[0] @ t[0]))",
        "u = jax.custom_vjp(lambda x: x @ x)\n"
        f"u.defvjp(lambda x: (x @ x, x), lambda x, c: ({FROM_ENVIRONMENT} * c * x,))",
        "u = jax.custom_jvp(lambda x: jax.pure_callback(\n"
        f"    lambda y: {FROM_ENVIRONMENT} * np.dot(y, y), jax.ShapeDtypeStruct((), x.dtype), x))\n"
        "u.defjvp(lambda x, t: (u(x[0]), 2 * x[0] @ t[0]))",
        STEP.format(scale=FROM_ENVIRONMENT, more=""),
        STEP.format(scale=f"({FROM_ENVIRONMENT} if x.size == 2 else 1)", more=""),
        STEP.format(scale=FROM_ENVIRONMENT, more="def require(self, kernel): pass"),
        STEP.format(scale=1, more=f"gradients = {FROM_ENVIRONMENT}"),
        f"{OWN_PENALTY}prox = lambda self, x, t: x * {FROM_ENVIRONMENT}",
        f"{OWN_PENALTY}kinks = lambda self: ({FROM_ENVIRONMENT},)",
    ],
)
def test_the_key_follows_the_environment_wherever_it_is_read(cell, monkeypatch, code):
    target = PENALTY if "Penalty" in code else POTENTIAL
    before = cell(code, target).key
    assert cell(code, target).key == before
    monkeypatch.setenv("SCALE", "1.0001")
    assert cell(code, target).key != before


def test_plain_python_in_a_step_is_known_by_its_source(cell):
    limits = (f"def require(self, kernel): assert np.all(kernel.h < {limit})" for limit in (5, 6))
    assert len({cell(STEP.format(scale=1, more=more)).key for more in limits}) == 2


def test_the_key_follows_data_by_its_numbers_wherever_it_lies(cell, tmp_path_factory):
    data = tmp_path_factory.mktemp("far") / "mean.txt"

    def key(numbers):
        data.write_text(numbers)
        return cell(f"mean = np.loadtxt({str(data)!r})\nu = lambda x: sum((x - mean) ** 2)").key

    assert key("1 2") == key("1.0 2.0") != key("1 2.000000000001")


@pytest.mark.parametrize("is_beside", [True, False])
def test_a_helper_is_run_afresh_though_the_caller_has_imported_it(
    cell, tmp_path, tmp_path_factory, monkeypatch, is_beside
):
    folder = tmp_path if is_beside else tmp_path_factory.mktemp("far")
    (helper := folder / "my_helper.py").write_text("SCALE = 1")
    monkeypatch.syspath_prepend(folder)
    callers = importlib.import_module("my_helper")
    helper.write_text("SCALE = 3.0")
    assert cell("import my_helper\nu = lambda x: my_helper.SCALE * x @ x").compute()["values"].u[0] == 6
    assert sys.modules.pop("my_helper") is callers


def step_from_one(target, algorithm=None, edited=None):
    """With no noise and h = 1/4, while the file `edited` holds 5 in place of 1."""
    if edited:
        Path(edited).write_text("5")
    kernel = (algorithm or lb.load_algorithm("ula", subgradient="left")).kernel(target, 0.25)
    moved = kernel.scheme.integrator.step(kernel, jnp.ones(2), None, lb.Noise(jnp.zeros((1, 2)), None))
    if edited:
        Path(edited).write_text("1")
    return {"values": pd.DataFrame({"x": [float(moved.position[0])]})}


READ = "np.loadtxt(HERE / 'scale.txt')"


@pytest.mark.parametrize("code", [f"u = lambda x: {READ} * x @ x", STEP.format(scale=READ, more="")])
def test_a_file_that_is_edited_and_restored_in_flight_stores_nothing_wrong(cell, tmp_path, code):
    (data := tmp_path / "scale.txt").write_text("1")
    cache, configs = CellCache(tmp_path / "cells"), cell(code).configs
    # The second cell may read no file itself, and run the code that was compiled for the first.
    cells = [Cell.of(step_from_one, **configs, edited=edited) for edited in (str(data), None)]
    for planned in cells:
        with pytest.raises(CellsFailedError, match=r"scale\.txt, which \w+/mine reads, was edited"):
            compute_missing([planned], cache, "")
    assert not any(map(cache.has_file, cells))
    compute_missing(again := [cell(code, measure=step_from_one)], cache, "")
    assert gather(again, cache)["values"].x[0] == 0.5


def sample_after_an_edit(target, algorithm, edited):
    Path(edited).write_text("5")
    resumable.sample(target, algorithm, step_sizes=[0.01], seeds=[0], chains=2, steps=4)
    return {}


def test_a_seed_that_ran_on_an_edit_is_not_kept(cell, tmp_path, monkeypatch):
    (data := tmp_path / "scale.txt").write_text("1")
    monkeypatch.setattr(resumable, "LONG_RUN", 1)
    planned = Cell.of(
        sample_after_an_edit, **cell(STEP.format(scale=READ, more="")).configs, edited=str(data)
    )
    with pytest.raises(CellsFailedError, match="was edited"):
        compute_missing([planned], CellCache(tmp_path / "cells"), "")
    assert not list(tmp_path.rglob("*.npz"))


def test_data_that_was_loaded_before_an_edit_is_what_its_cells_use(cell, tmp_path):
    (data := tmp_path / "scale.txt").write_text("1")
    configs = cell(f"scale = {READ}\nu = lambda x: scale * x @ x").configs
    assert Cell.of(step_from_one, **configs, edited=str(data)).compute()["values"].x[0] == 0.5


@pytest.fixture
def own_quantity(tmp_path):
    def measure(code):
        (tmp_path / "mine.py").write_text(HEADER + code)
        arguments = {"function": "mine.q"}, "gaussian", "ula", {"h": [0.1]}
        return lb.measure(*arguments, config_dir=tmp_path, cache=tmp_path / "cells").value.item()

    return measure


@pytest.mark.parametrize(
    "top",
    [
        "from parts.inner import value",
        "value = np.loadtxt(HERE / 'value.txt')",
        f"value = {FROM_ENVIRONMENT}",
    ],
)
def test_a_quantity_follows_its_helpers_data_and_environment(own_quantity, tmp_path, monkeypatch, top):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/inner.py").write_text("from .deep import value")
    for value in (2, 3):
        changes = {"parts/deep.py": f"value = {value}", "value.txt": str(value)}
        for name, text in changes.items():
            (tmp_path / name).write_text(text)
        monkeypatch.setenv("SCALE", str(value))
        assert own_quantity(f"{top}\nq = lambda h: value * h") == pytest.approx(value / 10)


def test_a_quantity_follows_a_variable_that_it_reads_only_when_called(own_quantity, monkeypatch):
    for value in (2, 3):
        monkeypatch.setenv("SCALE", str(value))
        assert own_quantity("import os\nq = lambda h: int(os.getenv('SCALE'))") == value


def test_a_quantity_that_reads_data_behind_the_keys_back_is_refused(own_quantity, tmp_path):
    (tmp_path / "value.txt").write_text("2")
    with pytest.raises(Exception, match=r"value\.txt inside a function.*Read it at the top"):
        own_quantity("q = lambda h: np.loadtxt(HERE / 'value.txt')")
    scratch = "def q(h):\n np.savetxt(HERE / 'scratch.txt', [h])\n return np.loadtxt(HERE / 'scratch.txt')"
    assert own_quantity(scratch) == 0.1


def test_programs_that_differ_in_one_detail_have_different_hashes():
    functions = [
        lambda x: x[0] - x[1],
        lambda x: x[1] - x[0],
        lambda x: x[0] - x[0],
        lambda x: x**2,
        lambda x: x**3,
        lambda x: x * 0.1,
        lambda x: x * np.nextafter(0.1, 1),
        lambda x: x.astype(jnp.float32),
        lambda x: x.astype(jnp.float16),
        lambda x: jnp.linalg.solve(jnp.eye(2), x),
        *(lambda x, seed=seed: x + jax.random.normal(jax.random.key(seed), (2,)) for seed in (0, 1)),
        *(lambda x, c=c: jax.lax.cond(x[0] > 0, lambda: x, lambda: x * np.array([1, c])) for c in (1, 2)),
    ]
    first, second = ([program_digest(function, np.ones(2)) for function in functions] for _ in range(2))
    assert first == second
    assert len(set(first)) == len(functions)


def test_each_target_has_a_hash_that_its_names_do_not_change():
    names = ("gaussian", "gaussian_l1", "box_gaussian", "diabetes_lasso", "breast_cancer", "tv_denoising")
    # A target with a stored reference is never hashed, since nothing is computed for it.
    hashes = [target_digest(lb.load_target(name, reference=None)) for name in names]
    assert target_digest(lb.load_target("gaussian", label="Another")) == hashes[0]
    changed = (lb.load_target("gaussian", condition=3), lb.load_target("gaussian_l1", penalty={"weight": 3}))
    assert len({*hashes, *map(target_digest, changed)}) == len(names) + 2


def test_a_reference_is_computed_once_for_all_processes(tmp_path, monkeypatch):
    made, reference = [], shared_references.reference
    monkeypatch.setenv(shared_references.FOLDER_VARIABLE, str(tmp_path))
    monkeypatch.setattr(shared_references, "_WORTH_KEEPING", 0)
    monkeypatch.setattr(
        shared_references, "reference", lambda *given: made.append(given) or reference(*given)
    )

    def draws(precision):
        return shared_references.shared_reference(lb.Target(2, lambda x: precision * x @ x / 2), 64).draws

    first = draws(1.0)
    np.testing.assert_array_equal(draws(1.0), first)
    assert len(made) == 1
    (stored,) = tmp_path.iterdir()
    stored.write_bytes(stored.read_bytes()[:-20])
    np.testing.assert_array_equal(draws(1.0), first)
    np.testing.assert_allclose(draws(4.0), first / 2, atol=1e-9)
    assert len(made) == 3
