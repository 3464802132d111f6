"""Time `lb.reference` on the built-in targets, with probing and compilation included."""

import time

import langevin_bench as lb

CASES = [
    *((name, {}, 4096) for name in ("gaussian", "double_well_l1", "many_well")),
    ("double_well", {"dim": 1000}, 4096),
    *((name, {}, 4096) for name in ("neal_bimodal", "funnel", "mixture_l1")),
    ("diabetes_lasso", {}, 20_000),
    *((name, {}, 4096) for name in ("group_lasso", "tv_denoising", "stack_loss")),
    *(("sparse_regression", {"penalty": {"weight": weight}}, 4096) for weight in (1.2, 10, 50)),
    *((name, {}, 4096) for name in ("ginzburg_landau", "breast_cancer")),
]


def main() -> None:
    lb.reference(lb.load_target("quartic"))  # pays for the imports
    for name, settings, size in CASES:
        target = lb.load_target(name, **settings)
        start = time.perf_counter()
        certificate = lb.reference(target, size=size).certificate
        print(f"{time.perf_counter() - start:6.2f} s  {name} {settings or ''}: {certificate}", flush=True)


if __name__ == "__main__":
    main()
