"""Annealed importance sampling over the chains' kernels, with exact weight moments and ESS bounds."""

from langevin_bench.annealing.driver import anneal_batch
from langevin_bench.annealing.result import Annealed, Flag, Sandwich
from langevin_bench.annealing.schedules import Plan, Schedule

__all__ = ["Annealed", "Flag", "Plan", "Sandwich", "Schedule", "anneal_batch"]
