description: 256 learned patterns beside 256 Fourier patterns (1.56%), each with the compact U²-Net.
base: saliency-learned
metric: {name: test/max_f, goal: maximize}
parameters:
  patterns: {values: [learned, Fourier]}
variants:
  learned: {}
  Fourier: {base: saliency-compact, model.patterns.count: 256, data.camera.sampling_rate: null}
