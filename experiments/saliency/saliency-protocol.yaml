description: The protocol of Zhang et al. Trained at 0.39% and 1.56% only, tested on ECSSD at five rates.
base: saliency-paper
metric: {name: test/max_f, goal: maximize}
parameters:
  network: {values: [full, compact]}
evaluate:
  sampling_rate: {values: [0.0039, 0.0156, 0.0625, 0.25, 1.0]}
variants:
  full: {}
  compact: {base: saliency-compact, data.camera.sampling_rate: [0.0039, 0.0156], data.camera.rate_steps: 2}
