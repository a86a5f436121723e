description: The compact model under each degradation alone.
base: sr-compact
metric: {name: test/psnr, goal: maximize}
parameters:
  seed: {value: 0}
evaluate:
  data.only: {values: [illumination_blur, detection_blur, flicker, jitter, photons, read_noise, sampling]}
  data.level: {values: [mild, medium, severe]}
