"""Other tools' draws are matched to a target's variables by name."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest
import xarray

import langevin_bench as lb
from langevin_bench.io.readers import read_draws

SHAPES = {"sigma": (), "b": (11,), "w": (2, 3)}


@pytest.fixture(scope="module")
def target():
    variables = {"sigma": {"lower": 0}, "b": {"shape": 11}, "w": {"shape": [2, 3], "lower": 0, "upper": 1}}
    return lb.Target(variables=variables, smooth="sigma + sum(b**2)")


@pytest.fixture(scope="module")
def draws():
    rng = np.random.default_rng(0)
    return {name: rng.random((2, 6, *shape)) for name, shape in SHAPES.items()}


def columns(draws, form, separator, first):
    """In reverse order, among transformed parameters with names like those of the variables."""
    found = {"log_sigma": np.log(draws["sigma"]), "b_raw[1]": draws["sigma"], "Sigma": draws["sigma"] ** 2}
    for name, values in draws.items():
        for index in np.ndindex(values.shape[2:]):
            column = form.format(name, separator.join(str(i + first) for i in index)) if index else name
            found[column] = values[(..., *index)]
    return dict(reversed(found.items()))


def assert_read(paths, target, draws):
    found = target.by_name(target.to_named_scale(read_draws(paths, target)[0].values))
    for name, values in draws.items():
        np.testing.assert_allclose(found[name], values, rtol=1e-9)


def table(found):
    return pd.DataFrame({"chain": np.repeat([1, 2], 6)} | {name: x.ravel() for name, x in found.items()})


@pytest.mark.parametrize(
    "style",
    [("{}.{}", ".", 1), ("{}[{}]", ",", 1), ("{}[{}]", ", ", 0), ("{}[{}]", "][", 0), ("{}__{}", "_", 0)],
)
def test_a_table_in_any_order_and_index_style(tmp_path, target, draws, style):
    extras = {"lp__": -1.5, "y_rep.1": np.inf, "model": "mine"}
    table(columns(draws, *style)).assign(**extras).to_csv(path := tmp_path / "draws.csv", index=False)
    assert_read([path], target, draws)


def test_arrays_by_name_and_a_list_of_chains(tmp_path, target, draws):
    np.savez(tmp_path / "a.npz", **draws, extra=np.ones((2, 6, 4)))
    (tmp_path / "a.json").write_text(json.dumps({name: x.tolist() for name, x in draws.items()}))
    chains = [{name: x[n].tolist() for name, x in columns(draws, "{}[{}]", ",", 1).items()} for n in (0, 1)]
    with zipfile.ZipFile(tmp_path / "b.json.zip", "w") as archive:
        archive.writestr("b.json", json.dumps(chains))
    for n in (0, 1):
        np.savez(tmp_path / f"{n}.npz", **{name: x[n] for name, x in draws.items()})
    for names in (["a.npz"], ["a.json"], ["b.json.zip"], ["0.npz", "1.npz"]):
        assert_read([tmp_path / name for name in names], target, draws)


def test_netcdf_with_labelled_and_shuffled_axes(tmp_path, target, draws):
    axes = {"sigma": (), "b": ("k",), "w": ("town", "year")}
    labels = {"town": ["Ulm", "Aix"], "year": [2003, 2001, 2002], "k": range(1, 12)}
    posterior = xarray.Dataset(
        {name: (("chain", "draw", *axes[name]), x) for name, x in draws.items()}, labels
    )
    posterior.isel(k=slice(None, None, -1)).to_netcdf(path := tmp_path / "a.nc", group="posterior")
    assert_read([path], target, draws)
    assert "w[Ulm,2003] to w[Aix,2002]" in read_draws([path], target)[1][0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop(columns="sigma"), "no draws of the variable 'sigma'"),
        (lambda t: t.drop(columns="b.4"), r"no column for b\[3\]"),
        (lambda t: t.assign(**{"b.12": 0.5}), r"12 entries of 'b'.*shape is \(11,\)"),
        (lambda t: t.assign(**{"b.0": 0.5}), r"12 entries of 'b'"),
        (lambda t: t.assign(sigma=t.log_sigma), r"sigma outside its bounds \(lower: 0\), in 12 of 12"),
        (lambda t: t.assign(**{"w.2.1": t.sigma + 1}), r"w\[1,0\] outside its bounds"),
    ],
)
def test_draws_that_do_not_fit_are_refused_by_name(tmp_path, target, draws, change, message):
    change(table(columns(draws, "{}.{}", ".", 1))).to_csv(path := tmp_path / "draws.csv", index=False)
    with pytest.raises(lb.InputError, match=message):
        read_draws([path], target)
