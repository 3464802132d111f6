import pytest


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr("langevin_bench.pipeline.reports.Report.figure_files", lambda *_: {})
