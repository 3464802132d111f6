import pytest

from langevin_bench.core.imports import file_closure


@pytest.mark.parametrize(
    "source",
    [
        "from own import a, b",
        "from own import a, b\nx = 1\ndef f(): pass\n",
        "from own import (\na,\nb,\n)\nx = 1\n",
        "from own import a, \\\nb\nx = 1\n",
        "from own import a\r\ndef f():\r\n  try:\r\n    import own.b\r\n  finally:\r\n    pass\r\nx = 1",
        "try:\n    from own import a, b\nexcept OSError:\n    pass\n",
        'from own import a, b\n"""Do not\nimport own.c\nhere."""\nx = 1\n',
        "from own import a\nif TYPE_CHECKING:\n    import own.c\nelse:\n    import own.b\nx = 1\n",
    ],
)
def test_every_import_is_found_wherever_the_last_one_ends(tmp_path, source):
    (own := tmp_path / "own").mkdir()
    for name in "abc":
        (own / f"{name}.py").touch()
    (own / "main.py").write_bytes(source.encode())
    assert {file.stem for file in file_closure([own / "main.py"], {"own": own})} == {"main", "a", "b"}
