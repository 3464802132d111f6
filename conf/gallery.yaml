# What the `gallery` stage writes: the captions of paper_figures/README.md, and the numbers of `dvc metrics show`.
# A caption takes its numbers from `metrics`. `table` is the figure's CSV, where that has another name. A name may end in *.
findings:  # the figures that lead the page, each under what it shows
  bias/bias: Taming must shrink with the step, or the chain samples the wrong law
  leaderboard/leaderboard: Which sampler to use for which difficulty
  claims/claims_page_2: The theorems survive a search for counter-examples, and much of the folklore does not
  sharpness/sharpness: ULA's worst target is not a Gaussian, and the published bounds are far above it
  dimension/dimension: Taming by the norm is stable in high dimension, but not accurate
  annealing/annealing_bias: Annealing with unadjusted moves needs backward weights
figures:
  densities:
    caption: >-
      At one step size, ULA, tamed SGULA and MALA all lie near the true density. Taming by 1 + |g|, with no h in it,
      samples a much wider law.
  densities_traces:
    caption: >-
      One chain from a far start, with the same noise in every panel. On the well with l1, ULA diverges and MALA never
      moves, while the tamed chain walks in.
  stability:
    caption: >-
      Where chains diverge or stick. Untamed steps blow up from far away, and Metropolis turns that into standing still.
      An unadjusted chain that is tamed by the step does neither. A start is the value of the first coordinate. A clear
      cell says only that no chain failed, not that they mixed.
  bias:
    caption: >-
      Taming that scales with the step converges: the order of tamed SGULA's bias on the double well is
      {tamed_sgula_order}. Taming without it does not: `tsula_smooth` is still {tsula_smooth_w1} away at the smallest step.
      Every point is from an exact law. Untamed chains escape in the end, so theirs is the law of those that have not.
      A dagger marks a doubtful order, and the `note` in `bias_orders.csv` says why.
  bias_algorithms:
    table: bias_orders
    caption: >-
      The same for every algorithm that runs on these targets. Leimkuhler-Matthews has order {leimkuhler_matthews_order} on the smooth well, and
      between {leimkuhler_matthews_kinked_low} and {leimkuhler_matthews_kinked_high} with a kink. A Metropolis chain's bias is
      exactly 0, so it has no panel. Without an exact law, sampling only bounds the bias, and shows no order.
  bias_taming:
    caption: >-
      The bias against the constant c in 1 + c h |g|. It changes little for a moderate c, and grows with strong taming. With
      the weakest taming and a long step the stationary law is far from the target.
  integrators:
    caption: >-
      On the smooth target Heun has order {heun_order}, and the randomized midpoint {midpoint_order}.
      With a kink their bias is larger, and at small steps their laws are too coarse to give an order.
      Kinetic schemes take a time step of sqrt(2h), so their order 1 in h is order 2 in time. A dagger marks a doubtful order.
  integrators_friction:
    caption: >-
      The bias against the friction, at one step. BAOAB's falls as the friction rises, and on the smooth target is far the
      least. That of the exponential integrator falls too, while OBABO's hardly moves.
  diabetes:
    caption: >-
      The Bayesian lasso beside its Gibbs reference. MALA's means are within {diabetes_mala_error_in_sd} posterior sd.
      The unadjusted chains find the means too, but make the narrow coordinates too wide. Bars in the middle panel are
      two standard errors.
  dimension:
    caption: >-
      The stationary bias against the dimension. On a Gaussian it grows with order {ula_order_in_dim} for ULA,
      {tamed_coordinatewise_order_in_dim} for taming each coordinate, and between {tamed_sgula_order_in_dim_low} and
      {tamed_sgula_order_in_dim_high} for taming by the norm. A dagger marks local slopes that have not settled.
  dimension_moments:
    caption: >-
      The double-well experiment of Brosse et al., with shorter chains. ULA diverges from far starts, and at the largest
      step from every start. The tamed chains never do, but taming by the norm leaves the moment at d = 100 up to
      {tamed_sgula_moment_excess}% above the published value even at the smallest step, and both tamings are far off at
      the largest.
  dimension_coupling:
    caption: >-
      Coupling h with h/2 gives every scheme an order near 1, the control included, which converges to the wrong law.
      So coupling never sets a verdict on bias.
  convergence:
    caption: >-
      The exact error against the iteration, under each bound that applies, with a fit of contraction plus a floor. The
      fit starts where the fast modes have died out, and its rate c is within {convergence_rate_gap}% of that of the
      kernel's slowest mode, or for KL of its square. Bounds on the square of W2 are drawn as their roots, and a bound on
      the stationary law as a triangle at k = ∞.
  claims:
    caption: >-
      The ledger as slack. Over all its pages, {claims_that_hold} claims hold and {claims_violated} are violated,
      which leaves {claims_undecided} with neither verdict. Of those violated, {folklore_violated} are folklore.
      The table at the foot of this page states each claim in full, with its source.
  claims_page_2:
    table: claims
    caption: >-
      The second page of the ledger, with ULA, taming and the folklore. Of all the claims, {claims_that_hold} hold and
      {claims_violated} are violated. A claim whose deciding point is in the shaded part has a counter-example.
  claims_counterexample_*:
    table: claims_counterexamples
    caption: The simplest counter-example to one claim. Its config is in `outputs/claims/counterexamples/`.
  sharpness:
    table: sharpness_worst
    caption: >-
      ULA's stationary W2 on a line, over potentials whose curvature lies between 1 and 10. The stiffest Gaussian is not
      the worst case: the search finds an error up to {worst_over_gaussian} times as large.
      Every published bound lies well above both.
  sharpness_slack:
    table: sharpness
    caption: >-
      The least slack that the search finds for each theorem, at stationarity where it has a k. No smaller constant than the
      theorem's over this factor can be true.
  moreau:
    caption: >-
      MYULA's discretisation error on the left and its whole error on the right, under the bounds on each. No bound
      applies to a box, whose penalty is not Lipschitz.
  moreau_bias:
    caption: The smoothing bias. With l1 it falls faster than its bound, and in a box only as the root of the smoothing.
  moreau_algorithms:
    caption: >-
      The stationary error of the subgradient and proximal samplers. Each serves only some penalties, and where
      several apply, PSGLA's error is the least. MYULA's smoothing is 2 h.
  active_trace:
    caption: For these Lipschitz penalties the active trace stays under its bound as the smoothing falls, while the worst case grows without limit.
  active_trace_cost:
    caption: >-
      The steps that MYULA needs for an accuracy. For l1 they grow as the accuracy to the power -{myula_cost_exponent},
      up to a logarithm, which is slower than either bound promises.
  sparse:
    caption: >-
      Error against gradient calls on the real data, with two standard errors. The three one-gradient samplers nearly
      coincide. SK-ROCK starts behind them and ends ahead. Each point takes the step that scores best against the
      reference, which flatters them all.
  sparse_recovery:
    caption: >-
      Sparse regression over the weight of the penalty. Up to a point, a heavier weight finds more of the support. It
      also narrows the intervals, until they miss the non-zero coefficients.
  sparse_support:
    caption: >-
      The support size along a chain. Tracking it could save most of the work only where the chain's spread is already wrong.
  imaging:
    caption: >-
      Total-variation deblurring at equal cost. The posterior means are alike, and the posterior is widest at edges.
      SK-ROCK's map of the sd has the least noise: in the slowest direction its ESS is {imaging_skrock_ess}, and MYULA's
      {imaging_myula_ess}, too few to call it mixed. The photograph is by Lav Varshney (CC0).
  imaging_convergence:
    caption: >-
      The PSNR of one chain's running mean, with the range over chains. Each sampler takes half of its longest stable step.
      Moreau smoothing doubles the stiffness, so MYULA's step is half that of the subgradient sampler, and it lags.
  imaging_check:
    caption: >-
      The same samplers on 8 x 8 pixels, beside a certified Gibbs reference, with two standard errors. All find the means, and the
      spread of the wide directions. In narrow directions MYULA and the subgradient sampler are too wide, and SK-ROCK's sd falls
      to {imaging_skrock_least_sd_ratio} of the right one.
  ess_bounds:
    caption: >-
      The effective sample size of annealing's weights, exact and measured, over each of its lower bounds. The
      smoothing bound is the closest.
  ess_bounds_folklore:
    table: ess_bounds
    caption: >-
      The folklore bound holds for perfect moves. With a diffusion too short to cross between two wells, more levels
      gain nothing, and it fails.
  ess_bounds_scaling:
    table: ess_bounds
    caption: Levels in proportion to the inverse temperature, or to the dimension, keep the ESS from falling away.
  ess_bounds_inexactness:
    table: ess_bounds
    caption: >-
      The ESS against the step of the moves. It falls for short steps. For long ones it falls with MALA and vanishes
      with ULA, but not with the exact diffusion.
  annealing:
    caption: >-
      The schedules, and the ESS that each reaches for the same number of gradient calls, with two standard errors.
      The right panels are the key to the left. The adaptive schedule is at or near the top on both targets.
      Bisection chooses few levels and spends the rest on moves, so it differs from the others in more than its shape.
  annealing_split:
    caption: At a fixed cost, more levels do at least as well as more moves.
  annealing_bias:
    table: annealing_errors
    caption: With ULA moves, plain weights are biased and more levels do not help. Backward weights are unbiased.
  annealing_errors:
    caption: >-
      The error of log Z against the particles, the levels and the step, over the curves that exact moments predict
      for ULA. With plain weights, more particles or levels stop helping.
  annealing_modes:
    caption: >-
      Annealing finds the weight of each mode. Plain chains of the same cost stay far from it.
  evidence:
    caption: >-
      log Z with the default settings, against the truth. The largest error is {evidence_most_standard_errors} standard
      errors. The funnel is flagged by its weights alone. On Neal's bimodal target the run takes a start that is fitted
      to the modes, as the table's `fitted_start` shows.
  leaderboard:
    table: leaderboard_groups
    caption: >-
      The oracle calls until the worst standardised squared error stays under 0.01, tuning included, as a geometric mean
      over each group's three targets. No sampler sees the reference. HMC, MALA, proximal MALA and BAOAB tie for first, and
      NUTS needs {leaderboard_nuts_factor} times the leader's calls. Unadjusted overdamped steps lose in every group, as their bias
      forces a short step, but for replica exchange among modes. They seldom get there within the budget, so their factors (~)
      are projected from the final error. On steep targets that is {leaderboard_tamed_factor} for Tamed SGULA and
      {leaderboard_ula_factor} for ULA. The far starts do not show taming pay, since the common tuning brings every step in:
      ULA reaches the quartic's bulk after {leaderboard_ula_arrival} calls, and taming by coordinate after
      {leaderboard_tamed_arrival}. On kinks, MYULA's factor is {leaderboard_myula_factor} and PSGLA's
      {leaderboard_psgla_factor}, no better than subgradient ULA's. MCLMC's own warm-up does not return from two of the far
      starts, where it counts as 100 budgets (>). The table is at the foot of this page.
  leaderboard_cost:
    caption: >-
      The median error of 8 chains, from where their tuning ends. The dashed line is the low error. The leader on each
      target is in bold, with its 95% interval, and entries that are not named are faint. "Tamed" is Tamed SGULA, and
      "Per coord." tames each coordinate. A level curve is a bias, as MCLMC's in U at d = 1,000 with its default energy error.

documents: [claims/claims.md, leaderboard/leaderboard.md]

metrics:
  tamed_sgula_order:
    table: bias/bias_orders
    where: target == 'double_well' and algorithm == 'tamed_sgula'
    column: order
  leimkuhler_matthews_order:
    table: bias/bias_orders
    where: target == 'double_well' and algorithm == 'leimkuhler_matthews'
    column: order
  leimkuhler_matthews_kinked_order: &kinked
    table: bias/bias_orders
    where: target == 'double_well_l1' and algorithm == 'leimkuhler_matthews'
    column: order
  leimkuhler_matthews_kinked_low: {<<: *kinked, column: low}
  leimkuhler_matthews_kinked_high: {<<: *kinked, column: high}
  heun_order: &integrator
    {table: integrators/integrators_orders, where: target == 'log_cosh' and algorithm == 'heun', column: order}
  midpoint_order: {<<: *integrator, where: target == 'log_cosh' and algorithm == 'randomized_midpoint'}
  tsula_smooth_w1:
    table: bias/bias
    where: target == 'double_well' and algorithm == 'tsula_smooth' and h == h.min()
    column: value
  diabetes_mala_error_in_sd:
    {table: diabetes/diabetes, where: algorithm == 'mala', column: abs(mean_error_in_sd), take: max}
  ula_order_in_dim:
    table: dimension/dimension_orders
    where: target_label == 'Standard Gaussian' and algorithm == 'ula'
    column: order
  tamed_coordinatewise_order_in_dim:
    table: dimension/dimension_orders
    where: target_label == 'Standard Gaussian' and algorithm == 'tamed_coordinatewise'
    column: order
  tamed_sgula_order_in_dim: &by_norm
    table: dimension/dimension_orders
    where: target_label == 'Standard Gaussian' and algorithm == 'tamed_sgula'
    column: order
  tamed_sgula_order_in_dim_low: {<<: *by_norm, column: low}
  tamed_sgula_order_in_dim_high: {<<: *by_norm, column: high}
  tamed_sgula_moment_excess:
    table: dimension/dimension_moments
    where: algorithm == 'tamed_sgula' and dim == 100 and h == h.min()
    column: 100 * (value / 0.104 - 1)
    take: max
  convergence_rate_gap: {table: convergence/convergence_fits, column: 100 * abs(rate / exact_rate - 1), take: max}
  imaging_skrock_ess: {table: imaging/imaging, where: algorithm_label == 'SK-ROCK', column: ess_slowest}
  imaging_myula_ess: {table: imaging/imaging, where: algorithm == 'myula', column: ess_slowest}
  imaging_skrock_least_sd_ratio: {table: imaging/imaging_check, where: algorithm_label == 'SK-ROCK', column: sd_ratio, take: min}
  evidence_most_standard_errors: {table: evidence/evidence, column: abs(standard_errors), take: max}
  myula_cost_exponent:
    {table: active_trace/active_trace_exponents_orders, where: target == 'gaussian_l1(dim=6)', column: -order}
  claims_that_hold: {table: claims/claims, where: verdict == 'holds', column: verdict, take: count}
  claims_violated: {table: claims/claims, where: verdict == 'violated', column: verdict, take: count}
  folklore_violated:
    {table: claims/claims, where: "verdict == 'violated' and topic.str.startswith('Folklore')", column: verdict, take: count}
  worst_over_gaussian: {table: sharpness/sharpness_worst, column: value / gaussian, take: max}
  claims_undecided: {table: claims/claims, where: "verdict not in ['holds', 'violated']", column: verdict, take: count}
  leaderboard_first_places: {table: leaderboard/leaderboard, where: overall and rank == 1, column: rank, take: count}
  leaderboard_least_calls: {table: leaderboard/leaderboard, where: overall and rank == 1, column: projected_calls, take: min}
  leaderboard_nuts_factor:
    {table: leaderboard/leaderboard, where: "overall and algorithm == 'yardstick/nuts'", column: factor}
  leaderboard_tamed_factor:
    {table: leaderboard/leaderboard_groups, where: "group == 'steep' and algorithm == 'tamed_sgula'", column: factor}
  leaderboard_ula_factor:
    {table: leaderboard/leaderboard_groups, where: "group == 'steep' and algorithm == 'ula'", column: factor}
  leaderboard_myula_factor:
    {table: leaderboard/leaderboard_groups, where: "group == 'kinked' and algorithm == 'myula'", column: factor}
  leaderboard_psgla_factor:
    {table: leaderboard/leaderboard_groups, where: "group == 'kinked' and algorithm == 'psgla'", column: factor}
  leaderboard_tamed_arrival:
    {table: leaderboard/leaderboard, where: "target_label == 'Quartic, far start' and algorithm == 'tamed_coordinatewise'", column: calls_to_arrive}
  leaderboard_ula_arrival:
    {table: leaderboard/leaderboard, where: "target_label == 'Quartic, far start' and algorithm == 'ula'", column: calls_to_arrive}
