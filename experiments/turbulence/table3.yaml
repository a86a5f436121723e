description: Table 3 of Cheng, Liao and Ke, whole and at its 300 epochs, for GPUs. Its NWPU rows are also our half of Table 7.
base: ucm-hybrid
parameters:
  set: {values: [NWPU, UC Merced, DOTA]}
  network: {values: [Hybrid-CTNet, image-free ViT]}
  sampling_rate: {values: [0.03, 0.1, 0.5]}
  turbulence_layers: {values: [0, 10, 100]}
  trainer.max_epochs: {value: 300}
variants:
  UC Merced: {}
  NWPU: {base: nwpu-hybrid}
  DOTA: {data: DOTA, data.voc: VOCdevkit/VOC2007}
  Hybrid-CTNet: {}
  image-free ViT: {model.network: ViT, model.lr: 0.0005}
