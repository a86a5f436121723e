description: What each degradation adds to training. Every model lacks one, and is tested with all at the severe level.
base: sr-compact
metric: {name: test/psnr, goal: maximize}
parameters:
  left_out: {values: [nothing, illumination blur, detection blur, flicker, jitter, shot noise, read noise, undersampling]}
  model.adversarial_share: {value: 0}
  model.generator.blocks: {value: 1}
  trainer.max_epochs: {value: 20}
evaluate:
  data.level: {value: severe}
  data.without: {value: null}
variants:
  nothing: {}
  illumination blur: {data.without: illumination_blur}
  detection blur: {data.without: detection_blur}
  flicker: {data.without: flicker}
  jitter: {data.without: jitter}
  shot noise: {data.without: photons}
  read noise: {data.without: read_noise}
  undersampling: {data.without: sampling}
