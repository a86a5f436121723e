description: Table 6 and Figure 10 of Cheng, Liao and Ke, for GPUs. Sizes and accuracies beside networks that need a reconstruction.
base: ucm-hybrid
parameters:
  method: {values: [Hybrid-CTNet, DGI + MobileNetV3, DGI + ViT-Base]}
  data: {values: [UCMerced, NWPU]}
  sampling_rate: {values: [0.03, 0.1, 0.5]}
  turbulence_layers: {values: [0, 10, 100]}
  trainer.max_epochs: {value: 300}
variants:
  Hybrid-CTNet: {}
  DGI + MobileNetV3: {base: ucm-dgi, model.front_end.side: 128}
  DGI + ViT-Base:
    base: ucm-dgi
    model.front_end.side: 128
    model.network: {class_path: ViT, init_args: {dim: 768, depth: 12, heads: 12}}
    model.lr: 0.0001
