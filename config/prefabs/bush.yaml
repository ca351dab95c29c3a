# A bush, through which four in ten of a laser's beams pass. It grows from its origin.
version: 1
parameters: {height: 1.0}
entity:
  class: bush
  colour: [0.2, 0.42, 0.15]
  reflectivity: 0.06
  shape:
    - {sphere: {radius: $(height * 0.52)}, pose: {xyz: [0, 0, $(height * 0.48)]}}
    - sphere: {radius: $(height * 0.38)}
      pose: {xyz: [$(height * 0.3), $(height * 0.22), $(height * 0.33)]}
    - sphere: {radius: $(height * 0.35)}
      pose: {xyz: [$(-height * 0.2), $(-height * 0.33), $(height * 0.3)]}
