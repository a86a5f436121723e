description: Figure 10 of Yao et al. Still digits turned by up to 4 degrees about the disk's axis, with and without a = 70, b = 30 at 10 kHz.
base: moving-paper
parameters:
  measurements: {values: [4, 9, 15, 22, 33, 43, 56, 71]}
  scheme: {values: [direct, differential]}
  data.camera.rate_hz: {value: 10000}
evaluate:
  light: {values: [no lamp, lamp]}
variants:
  direct: {data.camera.scheme: raw}
  differential: {data.camera.scheme: differential}
  no lamp: {data.camera.illumination: null}
  lamp: {data.camera.illumination: {ambient: 70, hum: 30}}
