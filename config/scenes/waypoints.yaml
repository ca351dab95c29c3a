# A real ATRV-Jr patrols GPS waypoints. Two virtual obstacles are missing from its client's map,
# and a virtual zone denies it GPS. It starts at the origin, facing east.
version: 1
world:
  geo: {latitude: 28.05711, longitude: -82.4146, altitude: 10}
entities:
  atrv:
    prefab: atrv_jr
    reality: real
    with: {gps: true, compass: true, guard: false}
  bush:
    prefab: bush
    pose: {xyz: [5.5, 0.4, 0]}
  barrel:
    prefab: barrel
    pose: {xyz: [5.5, 6.7, 0]}
  canopy:
    zone: true
    shape: {box: [4, 2, 6]}
    pose: {xyz: [11, 3.2, 2]}
    behaviours:
      - {type: gps_zone, effect: deny}

# These run only in `sim`, in `demo`, and when the stand-in is asked for.
stand_in: stand_ins/atrv_park.yaml
clients:
  patrol:
    controller: mr_sim.clients.patrol:Patrol
    params:
      waypoints:
        - [28.0571100, -82.4144881]
        - [28.0571687, -82.4144881]
        - [28.0571687, -82.4145898]
      known:   # The real trees, each with a radius.
        - [28.0571280, -82.4144678, 0.2]
        - [28.0571551, -82.4144678, 0.2]
        - [28.0570920, -82.4145847, 0.2]
    remap: {fix: mr/fix, mag: mr/mag, scan: mr/scan}
