# From which speed does the node stop too late?
version: 1
scenes: ../scenes/stopper.yaml
duration: 20
search:
  clients.stopper.params.speed: [0.2, 1.2]
budget: 16
