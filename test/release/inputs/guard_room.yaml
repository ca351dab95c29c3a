version: 1
entities:
  robot: {prefab: pioneer_3dx, with: {laser: false, topics: ""}}
