kind: leaderboard
description: The oracle calls that each sampler needs for a low error, tuning included, beside NUTS and MCLMC
targets:
  - {group: smooth, name: hierarchical, label: Eight schools}
  - {group: smooth, name: gaussian, dim: 1000, params: {condition: 100}, label: Stiff Gaussian}
  - {group: smooth, name: rotated_gaussian, dim: 20, params: {condition: 100}, label: Rotated Gaussian}
  - {group: steep, name: quartic, dim: 30, far: 100, label: Quartic}
  - {group: steep, name: double_well, dim: 10, far: 100, label: Ring}
  - {group: steep, name: ginzburg_landau, params: {side: 3}, far: 10, label: Ginzburg-Landau}
  - {group: kinked, name: gaussian_l1, dim: 30, penalty: {weight: 5}, label: Kinked Gaussian}
  - {group: kinked, name: diabetes_lasso}
  - {group: kinked, name: stack_loss}
  - {group: multimodal, name: mixture_l1, label: Two modes}
  - {group: multimodal, name: double_well_l1, dim: 10, beta: 4, label: Kinked wells}
  - {group: multimodal, name: phase_retrieval}
# Every algorithm that is not among the reserves runs, so a new one joins by itself. budget=large adds those too.
algorithms: all
featured: [replica_exchange]
reserves: [
  barker, heun, kinetic_euler, kinetic_exponential, ktula, leimkuhler_matthews, mirror, mtula, obabo,
  prox_gradient, random_walk, randomized_midpoint, reflected, sgld, sgld_control_variate, sgld_svrg, skrock,
  stula, tamed_decaying, tamed_mala, tamed_obabo, tamed_split, tamed_ubu, theta_method, tsula_adaptive,
  tsula_clip, tsula_smooth, tusla, ubu, variable_diffusion, variable_diffusion_mala]
without_penalty: {myula: ula, psgla: ula, prox_mala: mala}
yardsticks: [nuts, mclmc]
calls: 50000  # of one repeat, which is one chain with its tuning
