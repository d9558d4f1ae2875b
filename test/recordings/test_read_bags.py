"""Real rosbag files: every container, joints by name, /tf chains and damage."""

import shutil
import sqlite3

import numpy as np
import pytest
import yaml
from support.recorded import Messages, assert_poses, motion, refusal

from pnpf_ros import read_demonstrations
from pnpf_ros.arm.ur import JOINTS as UR_JOINTS
from pnpf_ros.core.rotations import compose, invert

T, POSES, JOINTS = motion()
MOUNT = (0.1, 0.0, 0.2, 0.0, 0.0, 0.6, 0.8)
GRIPPER = (0.0, 0.0, 0.14, 0.0, 0.0, 0.0, 1.0)
ROOT = "rosbag2_bagfile_information"


def scene(make):
    """The tool's motion as a pose topic, as joint states and as a chain with static ends."""
    entries = [
        make.tf(0, "world", "base", MOUNT, "/tf_static"),
        make.tf(0, "flange", "tool", GRIPPER, "/tf_static"),
    ]
    for t, pose, q in zip(T, POSES, JOINTS, strict=True):
        flange = compose(pose, invert(GRIPPER))
        entries += [make.pose(t, pose), make.joints(t, UR_JOINTS, q)]
        entries += [make.tf(t, "base", "flange", flange)]
    return entries


def edit_metadata(bag, change):
    metadata = yaml.safe_load((bag / "metadata.yaml").read_text())
    change(metadata[ROOT])
    (bag / "metadata.yaml").write_text(yaml.safe_dump(metadata))


def split(folder, storage):
    """A bag of two files. As with `ros2 bag record -d`, only the first has /tf_static."""
    make = Messages()
    entries = scene(make)
    bag = make.write(folder / "bag", entries, storage)
    names = []
    for i, part in enumerate([entries[:90], entries[90:]]):
        (data,) = make.write(folder / f"bag_{i}", part, storage).glob("bag_*")
        names.append(data.rename(bag / data.name).name)
    next(bag.glob("bag.*")).unlink()
    edit_metadata(bag, lambda m: m.update(relative_file_paths=names, files=[]))
    return bag


def as_humble(folder):
    """Humble's sqlite3 bags have metadata version 5 and no message definitions."""
    bag = Messages().write(folder / "bag", scene(Messages()), "sqlite3")
    database = sqlite3.connect(bag / "bag.db3")
    database.executescript("DROP TABLE message_definitions; UPDATE schema SET schema_version = 3")
    database.close()

    def downgrade(metadata):
        metadata["version"] = 5
        for topic in metadata["topics_with_message_count"]:
            del topic["topic_metadata"]["type_description_hash"]

    edit_metadata(bag, downgrade)
    return bag


def without_metadata(folder):
    (split(folder, "sqlite3") / "metadata.yaml").unlink()
    return (folder / "bag").rename(folder / "pouring")


def ros1_split(folder):
    make = Messages(ros1=True)
    make.write(folder / "run_0.bag", scene(make)[:90])
    make.write(folder / "run_1.bag", scene(make)[90:])
    return folder


def whole(storage="mcap", compression="none"):
    return lambda folder: Messages().write(folder / "bag", scene(Messages()), storage, compression)


CONTAINERS = {
    "mcap": whole(),
    "sqlite3": whole("sqlite3"),
    "mcap, zstd chunks": whole("mcap", "storage"),
    "mcap, zstd file": whole("mcap", "file"),
    "sqlite3, zstd file": whole("sqlite3", "file"),
    "sqlite3, zstd messages": whole("sqlite3", "message"),
    "split mcap": lambda folder: split(folder, "mcap"),
    "split sqlite3": lambda folder: split(folder, "sqlite3"),
    "files of a split bag": lambda folder: sorted(split(folder, "mcap").glob("*.mcap")),
    "split, renamed, no metadata": without_metadata,
    "lone mcap": lambda folder: shutil.move(whole()(folder) / "bag.mcap", folder / "lone.mcap"),
    "humble": as_humble,
    "ros1": lambda folder: Messages(True).write(folder / "a.bag", scene(Messages(True))),
    "split ros1": ros1_split,
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_gives_the_same_samples(tmp_path, container):
    bag = CONTAINERS[container](tmp_path)
    (demo,) = read_demonstrations(bag, topic="/tcp")
    assert_poses(demo, T, POSES)
    assert demo.frame == "base"
    (demo,) = read_demonstrations(bag, space="joint")
    np.testing.assert_allclose(demo.states, JOINTS)
    # Trimming the start, past the first file of a split bag, keeps the static transforms.
    in_world = np.array([compose(MOUNT, pose) for pose in POSES[40:]])
    for source in ({"tool": "tool"}, {"topic": "tcp"}):
        (demo,) = read_demonstrations(bag, frame="world", begin=1.99, **source)
        assert_poses(demo, T[:20], in_world)
        assert demo.frame == "world"


def test_numbered_bags_of_separate_takes_stay_separate(tmp_path):
    make = Messages(ros1=True)
    for take in range(2):
        entries = [make.pose(t + 5 * take, pose) for t, pose in zip(T, POSES, strict=True)]
        make.write(tmp_path / f"demo_{take}.bag", entries)
    first, second = read_demonstrations(tmp_path)
    assert_poses(first, T, POSES)
    assert_poses(second, T, POSES)


def test_the_topic_is_never_guessed(tmp_path):
    bag = whole()(tmp_path)
    assert "/tcp, /joint_states with --topic" in refusal(bag)
    assert "no joint state or pose topic '/pose'" in refusal(bag, topic="/pose")
    assert "--frame" in refusal(bag, tool="tool")
    assert "base, flange, tool, world" in refusal(bag, tool="tool0", frame="base")


@pytest.mark.parametrize("order", ["command", "alphabetical", "shuffled"])
@pytest.mark.parametrize("prefix", ["", "left_"])
def test_joint_order_prefix_gripper_and_zero_glitch_change_nothing(tmp_path, order, prefix):
    make, rng, entries = Messages(), np.random.default_rng(0), []
    for t, q in zip(T, JOINTS, strict=True):
        orders = {"command": range(6), "alphabetical": np.argsort(UR_JOINTS)}
        at = list(orders.get(order, rng.permutation(6)))
        names = [prefix + UR_JOINTS[i] for i in at]
        entries += [make.joints(t, names, q[at]), make.joints(t + 0.01, ["finger_joint"], [0.3])]
        entries += [make.joints(t + late, names, np.zeros(6)) for late in (0.02, 0.03) if t == 1]
    (demo,) = read_demonstrations(make.write(tmp_path / "bag", entries))
    assert demo.joint_names == UR_JOINTS
    np.testing.assert_array_equal(demo.states, JOINTS)
    np.testing.assert_allclose(demo.times, T, atol=1e-6)


def test_a_missing_joint_is_named_and_two_arms_are_not_mixed(tmp_path):
    make = Messages()
    five = [make.joints(t, UR_JOINTS[:5], q[:5]) for t, q in zip(T, JOINTS, strict=True)]
    assert "wrist_3_joint" in refusal(make.write(tmp_path / "five", five))
    names = [side + name for side in ("left_", "right_") for name in UR_JOINTS]
    both = [make.joints(t, names, [*q, *-q]) for t, q in zip(T, JOINTS, strict=True)]
    bag = make.write(tmp_path / "both", both)
    assert "--select" in refusal(bag)
    (demo,) = read_demonstrations(bag, select=",".join(names[6:]))
    assert demo.joint_names == UR_JOINTS
    np.testing.assert_array_equal(demo.states, -JOINTS)


def test_a_chain_through_a_hidden_tag_is_not_made_up(tmp_path):
    make = Messages()
    seen = [t for t in T[::2] if not 0.3 < t < 2.7]
    tag = [make.tf(t, "base", "tag", (0.1 * t, 0, 0, 0, 0, 0, 1)) for t in seen]
    bag = make.write(tmp_path / "bag", sorted(scene(make) + tag, key=lambda entry: entry[1]))
    assert "of motion are missing" in refusal(bag, frame="tag", tool="tool")


def test_a_chain_without_its_static_part_is_refused(tmp_path):
    make = Messages()
    entries = [*scene(make)[1:], make.tf(3, "world", "camera", MOUNT)]
    assert "/tf_static" in refusal(
        make.write(tmp_path / "bag", entries), frame="world", tool="tool"
    )


def test_a_nan_is_refused_with_its_message(tmp_path):
    make, poses = Messages(), POSES.copy()
    poses[17, 1] = np.nan
    bag = make.write(tmp_path / "bag", [make.pose(*entry) for entry in zip(T, poses, strict=True)])
    assert "/tcp message 18: a value is NaN" in refusal(bag)


def cut(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3])


def drop_messages(bag):
    database = sqlite3.connect(bag / "bag_1.db3")
    database.executescript("DELETE FROM messages WHERE id > 50")
    database.close()


DAMAGE = {
    "no metadata": ("mcap", lambda bag: (bag / "metadata.yaml").unlink()),
    "empty metadata": ("mcap", lambda bag: (bag / "metadata.yaml").write_text("")),
    "no storage name": (
        "sqlite3",
        lambda b: edit_metadata(b, lambda m: m.update(storage_identifier="")),
    ),
    "file lost": ("mcap", lambda bag: (bag / "bag_1.mcap").unlink()),
    "file not listed": (
        "mcap",
        lambda b: edit_metadata(b, lambda m: m["relative_file_paths"].pop()),
    ),
    "cut mcap": ("mcap", lambda bag: cut(bag / "bag_1.mcap")),
    "cut sqlite3": ("sqlite3", lambda bag: cut(bag / "bag_1.db3")),
    "messages lost": ("sqlite3", drop_messages),
    "unmerged log": ("sqlite3", lambda bag: (bag / "bag_1.db3-wal").write_text("pages")),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_bag_is_refused_with_the_repair_command(tmp_path, damage):
    storage, spoil = DAMAGE[damage]
    spoil(bag := split(tmp_path, storage))
    assert f"ros2 bag reindex {bag} -s {storage}" in refusal(bag, topic="/tcp")


def test_a_cut_ros1_bag_is_refused_with_the_repair_command(tmp_path):
    cut(bag := CONTAINERS["ros1"](tmp_path))
    assert f"rosbag reindex {bag}" in refusal(bag, topic="/tcp")


def test_a_bag_beyond_the_limit_is_refused_from_its_index(tmp_path):
    bag = whole()(tmp_path)
    edit_metadata(bag, lambda m: m["topics_with_message_count"][1].update(message_count=10**9))
    assert "the limit" in refusal(bag, topic="/tcp")
