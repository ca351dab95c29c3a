"""Image encodings that ``images`` does not cover, by way of cv_bridge."""

from dataclasses import replace
from typing import Any

from mr_sim_core.api import InputError
from mr_sim_core.api.images import holds_picture, image_of


def as_picture(image: Any) -> Any:
    """The Image itself if it can be drawn on, and otherwise an rgb8 copy made by cv_bridge."""
    if holds_picture(image.encoding):
        return image
    mend = "Have the driver send rgb, bgr, rgba, bgra, mono, bayer, yuyv or uyvy"
    try:
        from cv_bridge import CvBridge
    except ImportError:
        raise InputError(
            f"The encoding '{image.encoding}' needs cv_bridge, which is not installed. {mend}."
        ) from None
    try:
        return image_of(image.header, CvBridge().imgmsg_to_cv2(image, "rgb8"), "rgb8")
    except Exception as error:  # It raises its own errors, OpenCV's and numpy's.
        raise InputError(f"cv_bridge cannot read '{image.encoding}': {error}. {mend}.") from None


def as_before(original: Any, picture: Any) -> Any:
    """Undoes ``as_picture``. Where cv_bridge has no way back, the image stays rgb8."""
    if holds_picture(original.encoding):
        return picture
    from cv_bridge import CvBridge

    try:
        pixels = CvBridge().imgmsg_to_cv2(replace(picture, is_bigendian=0), original.encoding)
    except Exception:
        return picture
    return image_of(picture.header, pixels, original.encoding)
