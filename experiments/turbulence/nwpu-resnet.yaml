# The model of ucm-resnet on NWPU VHR-10's objects.
base: ucm-resnet
data:
  class_path: spilab.datamodules.NWPU
  init_args:
    size: 128
    batch_size: 32
    augment: {rotate_deg: 180, zoom: [0.9, 1.2], shift: 0.06, flip: true, contrast: 0.2, background: mirror}
trainer:
  max_epochs: 12
