version: 1
entities:
  robot: {prefab: pioneer_3dx, reality: real}
  twin: {prefab: pioneer_3dx, with: {topics: twin/}, pose: {xyz: [0, 3, 0]}}
