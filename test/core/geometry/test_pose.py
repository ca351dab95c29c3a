import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation, Slerp

from mr_sim_core.geometry.pose import Pose, Velocity

triples = st.tuples(*[st.floats(-3, 3)] * 3)
poses = st.builds(Pose.from_rpy, triples, triples)


@given(triples, triples)
def test_rpy_turns_about_fixed_axes_as_in_urdf(xyz, rpy):
    matrix = Pose.from_rpy(xyz, rpy).matrix
    assert np.allclose(matrix[:3, :3], Rotation.from_euler("xyz", rpy).as_matrix())
    assert np.allclose(matrix[:3, 3], xyz)


@given(poses, poses)
def test_composition_and_inverse_match_matrices(a, b):
    assert np.allclose((a @ b.inverse()).matrix, a.matrix @ np.linalg.inv(b.matrix))


@given(poses)
def test_angles_and_rotation_vectors_give_the_pose_back(pose):
    assert np.allclose(Pose.from_rpy(pose.xyz, pose.rpy).matrix, pose.matrix, atol=1e-6)
    assert np.allclose(
        Pose.from_rotation_vector(pose.xyz, pose.rotation_vector).matrix, pose.matrix
    )


def test_angles_survive_a_pitch_of_ninety_degrees():
    for pitch in (np.pi / 2, -np.pi / 2):
        pose = Pose.from_rpy(rpy=(0.3, pitch, 1.1))
        assert np.allclose(Pose.from_rpy(rpy=pose.rpy).matrix, pose.matrix)


@given(poses, poses, st.floats(0, 1))
def test_interpolation_is_slerp(a, b, share):
    expected = Slerp([0, 1], Rotation.from_quat([a[3:], b[3:]]))(share).as_matrix()
    assert np.allclose(a.towards(b, share).matrix[:3, :3], expected, atol=1e-6)


def test_velocity_between_two_poses_is_along_the_parent_axes():
    velocity = Velocity.between(
        Pose.from_rpy(rpy=(0, 0, 1)), Pose.from_rpy((1, 0, 0), (0, 0, 1.2)), 2
    )
    assert np.allclose(velocity, [(0.5, 0, 0), (0, 0, 0.1)])
