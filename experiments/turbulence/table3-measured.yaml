description: Hybrid-CTNet as published on UC Merced and NWPU at 3%, the cells of Table 3 that the manual reports.
base: ucm-hybrid
parameters:
  set: {values: [UC Merced, NWPU]}
  turbulence_layers: {values: [0, 10, 100]}
  data.val_fraction: {value: 0}
variants:
  UC Merced: {}
  NWPU: {base: nwpu-hybrid}
