# Image-free: 256 patterns are trained with the network, and their adjoint is its first layer.
base: saliency-compact
model:
  init_args:
    patterns:
      class_path: spilab.physics.Learned
      init_args:
        size: ${data.init_args.size}
        count: 256
        macropixel: 4
    front_end:
      init_args: {whiten: true}
    pattern_lr: 0.003
data:
  init_args:
    camera: {scheme: differential, sampling_rate: null}
