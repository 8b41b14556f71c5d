import math
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import plain_mean_shift
from scenetune import ScenetuneError, mean_shift, set_threads
from scenetune.meanshift import crossover, devices, opencl


@pytest.fixture(params=["cpu", "opencl"])
def device(request):
    if request.param == "opencl":
        request.getfixturevalue("opencl_device")
    return request.param


def clusters(count, dimensions, centres=6, spread=0.7, seed=0):
    random = np.random.default_rng(seed)
    middles = random.uniform(0, 60, (centres, dimensions))
    points = middles[random.integers(centres, size=count)] + random.normal(0, spread, (count, dimensions))
    return points, random.uniform(0.1, 2, count)


def distances(first, second):
    return np.linalg.norm(first[:, None] - second, axis=2)


@pytest.mark.parametrize("dimensions", [3, 5])
@pytest.mark.parametrize("shape", ["number", "axis", "sample"])
def test_modes_and_densities_are_the_plain_versions(device, dimensions, shape):
    points, weights = clusters(600, dimensions)
    size = {"number": (), "axis": dimensions, "sample": points.shape}[shape]
    sigmas = np.random.default_rng(1).uniform(0.8, 1.6, size)
    expected, density = plain_mean_shift.modes(points, weights, sigmas)
    modes = mean_shift(points, weights, sigmas, device)
    assert modes.points == pytest.approx(expected, abs=0.01)
    assert modes.density == pytest.approx(density, rel=0.002)


@pytest.mark.parametrize(("dimensions", "extent"), [(1, 150), (3, 15), (5, 8)])
def test_scattered_points_give_every_mode_once(device, dimensions, extent):
    random = np.random.default_rng(dimensions)
    points, weights = random.uniform(0, extent, (400, dimensions)), random.uniform(0.1, 1, 400)
    expected, _ = plain_mean_shift.modes(points, weights, 1.0)
    apart = distances(mean_shift(points, weights, 1.0, device).points, expected)
    assert apart.min(axis=1).max() < 0.05
    assert len(set(apart.argmin(axis=1))) == len(apart)
    assert len(apart) >= 0.95 * len(expected) > 20  # a shoulder that is barely a mode may join its neighbour


def test_many_samples_with_growing_bandwidths_give_the_exact_modes(device):
    points, weights = clusters(30_000, 5, centres=12)
    sigmas = np.repeat(1 + points[:, :1].clip(0) / 30, 5, axis=1)
    modes = mean_shift(points, weights, sigmas, device)
    exact, density = plain_mean_shift.climb(modes.points, points, weights, sigmas)
    assert len(modes) == 12
    assert modes.points == pytest.approx(exact, abs=0.01)
    assert modes.density == pytest.approx(density, rel=0.002)


def test_rough_modes_are_within_a_tenth_of_a_bandwidth(device):
    points, weights = clusters(600, 3)
    expected, density = plain_mean_shift.modes(points, weights, 1.0)
    modes = mean_shift(points, weights, 1.0, device, rough=True)
    assert len(modes) == len(expected)
    assert distances(expected, modes.points).min(axis=1).max() < 0.1
    assert modes.density == pytest.approx(density, rel=0.03)


def test_two_gaussians_join_within_two_bandwidths_and_part_beyond(device):
    joined = mean_shift([[0.0], [1.8]], None, 1.0, device)
    assert joined.points == pytest.approx(np.array([[0.9]]), abs=0.01)
    assert joined.density == pytest.approx([2 * math.exp(-0.81 / 2)], rel=1e-3)
    assert len(mean_shift([[0.0], [2.3]], None, 1.0, device)) == 2


def test_labels_lead_each_sample_to_its_mode():
    modes = mean_shift([[0, 0], [50, 0], [0.5, 0], [25, 0]], [1, 5, 1, 0], 1.0)
    assert modes.points == pytest.approx(np.array([[50, 0], [0.25, 0]]), abs=0.01)
    assert modes.labels.tolist() == [1, 0, 1, -1]


def test_groups_in_one_call_equal_one_call_each(device):
    parts = [clusters(count, 3, seed=count) for count in (9000, 1, 8000, 40)]
    parts[3][1][:] = 0
    groups = np.repeat([2, 5, 6, 9], [len(points) for points, _ in parts])
    together = mean_shift(*map(np.concatenate, zip(*parts, strict=True)), 1.0, device, groups=groups)
    for number, part in zip([2, 5, 6, 9], parts, strict=True):
        assert np.array_equal(together.points[together.groups == number], mean_shift(*part, 1.0, device).points)
    assert np.array_equal(np.append(together.groups, 9)[together.labels], groups)


def test_modes_depend_on_neither_order_nor_threads():
    random = np.random.default_rng(3)
    points, weights = random.uniform(0, 40, (5000, 3)), random.uniform(0.1, 1, 5000)
    found = []
    for count in (1, 3, None):
        set_threads(count)
        found.append(mean_shift(points, weights, 1.0).points)
    assert np.array_equal(found[0], found[1])
    points, weights = clusters(3000, 3)
    order = random.permutation(3000)
    shuffled = mean_shift(points[order], weights[order], 1.0)
    assert shuffled.points == pytest.approx(mean_shift(points, weights, 1.0).points, abs=0.005)


@pytest.mark.parametrize(("unit", "offset", "weight"), [(1e-12, 0, 1e-60), (1e15, 0, 1e60), (1, 1e9, 1)])
def test_units_do_not_matter(unit, offset, weight):
    points, weights = clusters(200, 3)
    modes = mean_shift(points * unit + offset, weights * weight, unit)
    assert (modes.points - offset) / unit == pytest.approx(plain_mean_shift.modes(points, weights, 1.0)[0], abs=0.01)


def test_no_points_equal_points_and_no_weight():
    assert mean_shift(np.empty((0, 5)), np.empty(0), np.empty((0, 5))).points.shape == (0, 5)
    assert len(mean_shift([[1, 2]], [0], 1)) == 0
    same = mean_shift(np.full((1000, 3), 7.0), None, 2)
    assert same.points.tolist() == [[7, 7, 7]]
    assert same.density == pytest.approx([1000])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2, 3], None, 1), r"\(n, d\).*\(3,\)"),
        (([[1, 2]], [1, 1], 1), r"weights must have shape \(1,\)"),
        (([[1, 2]], [1], [1, 1, 1]), r"bandwidth.*\(3,\)"),
        (([[np.nan, 2]], [1], 1), "points must be finite"),
        (([[1, 2]], [-1], 1), "not negative"),
        (([[1, 2]], [1], 0), "above 0"),
        ((np.broadcast_to(0.0, (50_000_001, 1)),), "at most 50,000,000"),
        (([[0], [1e12]], None, 1), "span"),
        (([[1, 2]], [1], 1, "cuda"), "no device 'cuda'"),
    ],
)
def test_bad_input_is_explained(arguments, message):
    with pytest.raises(ScenetuneError, match=message):
        mean_shift(*arguments)


@pytest.mark.parametrize("work_group_size", [1, 7, 64])
def test_devices_agree_at_any_work_group_size(opencl_device, monkeypatch, work_group_size):
    monkeypatch.setattr(opencl_device, "work_group_size", work_group_size)
    points, weights = clusters(20_000, 5, centres=40)
    on_device = mean_shift(points, weights, 1.0, "opencl")
    assert opencl_device.fault is None
    assert on_device.points == pytest.approx(mean_shift(points, weights, 1.0, "cpu").points, abs=0.01)


def test_a_device_that_fails_midway_hands_over_and_says_so(opencl_device, monkeypatch, caplog):
    def fail(*_):
        raise opencl.DeviceError("out of resources")

    monkeypatch.setattr(opencl_device, "climb", fail)
    monkeypatch.setattr(opencl_device, "fault", None)
    assert mean_shift([[0.0], [1.0]], None, 1.0, "opencl").points == pytest.approx(np.array([[0.5]]), abs=0.01)
    assert caplog.text.count("The CPU takes over") == 1


def test_the_kernel_has_no_races_or_bad_accesses():
    if not shutil.which("oclgrind"):
        (pytest.fail if os.environ.get("SCENETUNE_REQUIRE_OPENCL") else pytest.skip)("Oclgrind is not installed")
    program = """
import numpy as np, scenetune
from scenetune.meanshift import opencl
points = np.random.default_rng(0).normal(0, 0.1, (150, 2)) + np.arange(150)[:, None] % 3 * 20
device = opencl.any_device()
for device.work_group_size in (1, 7, 32):
    modes = scenetune.mean_shift(points, None, 1.0, "opencl", groups=np.arange(150) // 140)
    print(device.platform, device.fault, len(modes))
"""
    checks = ["--data-races", "--uniform-writes"]
    done = subprocess.run(["oclgrind", *checks, sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["Oclgrind None 6"] * 3
    assert not done.stderr


@pytest.mark.parametrize(
    ("gpu_seconds", "expected"),
    [(lambda count: 0.01, 200_000), (lambda count: 0, 50_000), (lambda count: count * 2e-7, math.inf)],
)
def test_the_crossover_is_measured_once_and_kept(monkeypatch, gpu_seconds, expected):
    clock = [0.0]

    def taking(seconds):
        return lambda points: clock.append(clock[-1] + seconds(len(points)))

    monkeypatch.setattr(crossover, "perf_counter", lambda: clock[-1])
    assert crossover.samples_for(str(expected), taking(lambda count: count * 1e-7), taking(gpu_seconds)) == expected
    crossover._known.clear()
    assert crossover.samples_for(str(expected), None, None) == expected


def test_auto_goes_by_the_largest_group(opencl_device, monkeypatch):
    launches, climb = [], opencl_device.climb
    monkeypatch.setattr(opencl_device, "climb", lambda *given: launches.append(1) or climb(*given))
    monkeypatch.setattr(opencl, "working_gpu", lambda: opencl_device)
    monkeypatch.setattr(crossover, "samples_for", lambda *_: 60_000)
    points, weights = clusters(60_000, 3)
    on_cpu = mean_shift(points, weights, groups=np.arange(60_000) // 55_000)
    assert not launches
    assert len(mean_shift(points, weights)) * 2 == len(on_cpu)
    assert launches


def test_a_listed_gpu_that_cannot_build_is_not_used(opencl_device, monkeypatch, tmp_path):
    (tmp_path / "broken.cl").write_text("this does not compile")
    listed = opencl.Device(opencl_device._handle)
    listed.is_gpu = True
    monkeypatch.setattr(opencl, "_SOURCE", tmp_path / "broken.cl")
    monkeypatch.setattr(opencl, "_devices", lambda: [listed])
    assert devices.climber("auto", 10**9, None) is devices.cpu.climb
    with pytest.raises(ScenetuneError, match=r"No OpenCL device can be used.*BUILD_PROGRAM_FAILURE"):
        mean_shift([[0.0]], None, 1.0, "opencl")


def test_without_a_driver_auto_works_and_opencl_is_a_clear_error(tmp_path, monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    program = "from scenetune import mean_shift as m; print(m([[3.0]]).points, flush=True); m([[3.0]], device='opencl')"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.strip() == "[[3.]]"
    assert "No OpenCL device can be used" in done.stderr
