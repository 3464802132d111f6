"""The generated reference leaves nothing out. `scripts/manual` checks that it builds."""

import importlib
import re
from pathlib import Path

import pytest

from langevin_bench.config.compose import available
from langevin_bench.config.layout import GROUPS
from langevin_bench.kernels.parsing import CALLS
from langevin_bench.studies.kinds import KINDS, study_class

DOCS = Path(__file__).parents[1] / "docs"


@pytest.fixture(scope="module")
def reference():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(DOCS / "extensions")
        return importlib.import_module("generated_reference")


def page(reference, name):
    return reference.filled((DOCS / "reference" / name).read_text(encoding="utf-8"))


def test_every_key_has_a_description(reference):
    schemas = reference.config_keys.SCHEMAS | {kind: study_class(kind) for kind in KINDS}
    keys = [(name, key) for name, schema in schemas.items() for key in reference.config_keys.keys(schema)]
    missing = [f"{name}: {key.name}" for name, key in keys if not key.description]
    assert missing == [], "Describe each in a string on the line after its field."


@pytest.mark.parametrize(
    "line",
    [
        "`penalty.weight` — number ≥ 0; optional\n: The factor w",
        "`order.in` — string; **required**",
        "`gradient.batch` — whole number ≥ 1 and ≤ 100,000; optional",
        "`dtype` — `float32` or `float64`; default `float64`",
        "`errors.around.levels` — whole number ≥ 1; **required**",
        "`pairs[i].target` — ",
        "It has the keys of `temperature`.",
    ],
)
def test_keys_show_their_type_limits_and_default(reference, line):
    assert line in page(reference, "config.md")


def test_the_catalogue_has_every_config(reference):
    shown = re.findall(r"<summary>conf/(\w+)/(\w+)\.yaml", page(reference, "catalogue.md"))
    assert sorted(shown) == sorted((group, name) for group in GROUPS for name in available(group))


def test_the_formula_page_has_every_call_of_a_step(reference):
    assert [name for name in CALLS if f"| `{name}(" not in page(reference, "formulas.md")] == []


def test_a_formula_in_a_docstring_stays_text(reference):
    assert reference.plain("|x| * pi_ < `a * |b|` L_f") == r"\|x\| \* pi\_ \< `a * |b|` L_f"
