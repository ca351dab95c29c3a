import numpy as np
import pytest

from support.build import save
from support.pictures import array, block, image, info, sensor_scene


@pytest.mark.live
def test_full_size_frames_cross_dds_drawn_on_and_paired_with_their_info(ros, tmp_path):
    camera = {"type": "camera", "input": "cam/image", "output": "mr/image"}
    ros.run(save(tmp_path, sensor_scene(camera, wall=block((-25, 0, 3), (50, 50, 0.001)))))
    frames = ros.collect("/mr/image", "sensor_msgs/msg/Image")
    infos = ros.collect("/mr/camera_info", "sensor_msgs/msg/CameraInfo")
    lenses = ros.publisher("/cam/camera_info", "sensor_msgs/msg/CameraInfo")
    driver = ros.publisher("/cam/image", "sensor_msgs/msg/Image", reliable=False)
    real = np.full((480, 640, 3), 90, np.uint8)

    def send():
        lenses.send(info(640, 480, 500))
        driver.send(image(real, "rgb8", ros.node.get_clock().now().nanoseconds / 1e9))

    def paired():
        headers = [each.header for each in infos]
        return [f for f in frames if f.header in headers and f.data[0] == 255]

    mixed = array(ros.until(paired, send, period=0.1, timeout=150)[0])
    assert (mixed[:, :319] == (255, 0, 0)).all()
    assert (mixed[:, 321:] == 90).all()
