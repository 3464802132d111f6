"""The environment of a process that is one of as many as there are cores."""

ONE_CORE = {
    # Threads of BLAS or XLA would spin or sleep while they wait for a core.
    **dict.fromkeys(("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "PJRT_NPROC"), "1"),
    # No core is free to run a call while Python goes on, and handing it over doubles the cost of a short one.
    "JAX_CPU_ENABLE_ASYNC_DISPATCH": "false",
    # glibc would give the memory of each large array back to the system, which must then clear it anew.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
}
