# `plan` writes down what each later stage depends on: the keys of its cells, its config, and the checksum of
# every module that it imports. So no list of source files is kept here. docs/architecture.md explains each stage.
# Tables and figures are in git. DVC's cache, and so a remote, holds the cells and the marks of finished stages.
vars: [dvc-watch.yaml]
stages:
  reset:
    cmd: python scripts/stage.py reset
    outs: [outputs/.work/start/stamp]
  watch:
    foreach: ${watch}
    do:
      cmd: python scripts/stage.py watch
      always_changed: true
      outs:
        - outputs/.work/start/watched: {cache: false}
  plan:
    cmd: python scripts/stage.py plan
    deps: [conf, data, src/langevin_bench, scripts/stage.py, scripts/stages, uv.lock, outputs/.work/start]
    params: [budget, studies]
    outs:
      - outputs/.work/plans: {cache: false}
      - dvc-watch.yaml: {cache: false, persist: true}
  batch:  # No stage depends on it: it does the work of the next three ahead of them, for all studies at once.
    cmd: python scripts/stage.py batch
    deps: [outputs/.work/plans]
    outs: [outputs/.work/batched]
  sample:
    foreach: ${studies}
    do:
      cmd: python scripts/stage.py sample ${item}
      deps:
        - outputs/.work/plans/${item}/sample.json
      outs:
        - outputs/.work/samples/${item}.zip
  analyze:
    foreach: ${studies}
    do:
      cmd: python scripts/stage.py analyze ${item}
      deps:
        - outputs/.work/samples/${item}.zip
        - outputs/.work/plans/${item}/analyze.json
      outs:
        - outputs/${item}: {cache: false, persist: true}
        - outputs/.work/done/analyze-${item}
  figures:
    foreach: ${studies}
    do:
      cmd: python scripts/stage.py figures ${item}
      deps:
        - outputs/${item}
        - outputs/.work/plans/${item}/figures.json
      outs:
        - paper_figures/${item}: {cache: false, persist: true}
        - outputs/.work/done/figures-${item}
  gallery:
    cmd: python scripts/stage.py gallery
    deps: [outputs/.work/done, outputs/.work/plans/gallery.json, conf/gallery.yaml]
    outs:
      - paper_figures/README.md: {cache: false, persist: true}
    metrics:
      - outputs/metrics.json: {cache: false, persist: true}
  verdicts:
    cmd: python scripts/stage.py verdicts
    deps: [outputs/.work/done, outputs/.work/plans/verdicts.json]

# For `dvc exp show` and `dvc params diff`.
params: [conf/study, conf/target, conf/algorithm, conf/annealing, conf/claim, conf/budget]

plots:
  - outputs/bias/bias.csv:
      {template: scripts/curves.vl.json, x: h, y: value, title: Bias against the step size, y_label: distance}
  - outputs/integrators/integrators.csv:
      {template: scripts/curves.vl.json, x: h, y: value, title: Bias of higher-order and kinetic schemes, y_label: distance}
  - outputs/dimension/dimension.csv:
      {template: scripts/curves.vl.json, x: dim, y: value, title: Bias against the dimension, y_label: distance}
  - outputs/convergence/convergence.csv:
      {template: scripts/curves.vl.json, x: k, y: value, title: Error against the iteration, y_label: error}
  - outputs/moreau/moreau_algorithms.csv:
      {template: scripts/curves.vl.json, x: h, y: value, title: Bias of the proximal samplers, y_label: distance}
  - outputs/active_trace/active_trace.csv:
      {template: scripts/curves.vl.json, x: smoothing, y: value, title: Active trace, y_label: trace}
  - outputs/leaderboard/leaderboard_cost.csv:
      {template: scripts/curves.vl.json, x: calls, y: error, title: Error against the cost, x_label: oracle calls}
  - paper_figures/densities/densities.png
  - paper_figures/stability/stability.png
  - paper_figures/claims/claims.png
