# A chair that faces along x, of which a low laser sees only the legs. Its origin is under its seat.
version: 1
parameters: {width: 0.44, seat: 0.45, height: 0.85}
entity:
  class: chair
  colour: [0.2, 0.2, 0.22]
  shape:
    - box: [$width, $width, 0.03]
      pose: {xyz: [0, 0, $(seat - 0.015)]}
      colour: &wood [0.65, 0.45, 0.28]
    - box: [0.03, $width, $((height - seat) / 2)]
      pose: {xyz: [$(0.015 - width / 2), 0, $(height - (height - seat) / 4)]}
      colour: *wood
    - cylinder: &front {radius: 0.0125, height: $(seat - 0.03)}
      pose: {xyz: [$(width / 2 - 0.015), $(width / 2 - 0.015), $(seat / 2 - 0.015)]}
    - cylinder: *front
      pose: {xyz: [$(width / 2 - 0.015), $(0.015 - width / 2), $(seat / 2 - 0.015)]}
    - cylinder: &back {radius: 0.0125, height: $(height - 0.01)}
      pose: {xyz: [$(0.015 - width / 2), $(width / 2 - 0.015), $(height / 2 - 0.005)]}
    - cylinder: *back
      pose: {xyz: [$(0.015 - width / 2), $(0.015 - width / 2), $(height / 2 - 0.005)]}
