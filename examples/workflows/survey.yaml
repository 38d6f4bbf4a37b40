# A night's images from a telescope. Try: mapek schedule examples/workflows/survey.yaml --report gantt.html
name: survey
tasks:
  calibrate: {time: 40s}
  north: {time: 5m, after: {calibrate: 2GB}}
  south: {time: 3m, after: {calibrate: 2GB}}
  flag-satellites: {time: 90s, after: {calibrate: 500MB}}
  mosaic: {time: 2m, after: {north: 4GB, south: 4GB, flag-satellites: 10MB}}
  publish: {time: 15s, after: mosaic}
