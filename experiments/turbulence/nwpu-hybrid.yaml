# Hybrid-CTNet as published, on NWPU VHR-10's objects. They are centred, so they are shifted and zoomed less than scenes.
base: ucm-hybrid
data:
  class_path: spilab.datamodules.NWPU
  init_args:
    size: 128
    batch_size: 32
    augment: {rotate_deg: 180, zoom: [0.9, 1.2], shift: 0.06, flip: true, contrast: 0.2, background: mirror}
trainer:
  max_epochs: 14
