description: Figure 9 of Yao et al. Centred still digits, trained without noise, tested under ambient light a and hum b at 10 kHz.
base: moving-paper
parameters:
  measurements: {values: [4, 9, 15, 22, 33, 43, 56, 71]}
  scheme: {values: [direct, differential]}
  data.camera.motion: {value: null}
  data.camera.rate_hz: {value: 10000}
evaluate:
  light:
    values: [a0 b0, a10 b0, a20 b0, a10 b10, a20 b10, a30 b10, a30 b20, a40 b20, a50 b20, a50 b30, a60 b30, a70 b30]
variants:
  direct: {data.camera.scheme: raw}
  differential: {data.camera.scheme: differential}
  a0 b0: {data.camera.illumination: {ambient: 0, hum: 0}}
  a10 b0: {data.camera.illumination: {ambient: 10, hum: 0}}
  a20 b0: {data.camera.illumination: {ambient: 20, hum: 0}}
  a10 b10: {data.camera.illumination: {ambient: 10, hum: 10}}
  a20 b10: {data.camera.illumination: {ambient: 20, hum: 10}}
  a30 b10: {data.camera.illumination: {ambient: 30, hum: 10}}
  a30 b20: {data.camera.illumination: {ambient: 30, hum: 20}}
  a40 b20: {data.camera.illumination: {ambient: 40, hum: 20}}
  a50 b20: {data.camera.illumination: {ambient: 50, hum: 20}}
  a50 b30: {data.camera.illumination: {ambient: 50, hum: 30}}
  a60 b30: {data.camera.illumination: {ambient: 60, hum: 30}}
  a70 b30: {data.camera.illumination: {ambient: 70, hum: 30}}
