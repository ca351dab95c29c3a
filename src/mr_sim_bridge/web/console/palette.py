"""The colours that carry meaning, in the view and the panels alike."""

Rgb = tuple[int, int, int]

REAL: Rgb = (77, 171, 247)
REAL_RETURN: Rgb = (110, 225, 255)
VIRTUAL: Rgb = (255, 95, 168)
GHOST: Rgb = (190, 150, 255)
CONTACT: Rgb = (255, 60, 50)
FRUSTUM: Rgb = (255, 212, 59)
PATH: Rgb = (105, 219, 124)
ROUTE: Rgb = (130, 140, 155)
ZONE: Rgb = (56, 217, 169)
SELECTED: Rgb = (255, 255, 255)


def css(colour: Rgb) -> str:
    return "#{:02x}{:02x}{:02x}".format(*colour)


def rgb(colour: tuple[float, ...]) -> Rgb:
    """From a scene's colour, whose parts run from 0 to 1."""
    return round(255 * colour[0]), round(255 * colour[1]), round(255 * colour[2])
