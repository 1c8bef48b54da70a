import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import trellis
from trellis import MASSES, Analysis, Result, Sample, Table

COVARIANCES = {"output.covariances": True}
ORIGIN = {"x": [0.0], "y": [0.0], "z": [0.0]}


def assert_standard(pulls: Any, name: str = "") -> None:
    """By quantiles, since single hard scatters have no variance."""
    assert len(pulls) > 1000, name
    low, median, high = np.quantile(pulls, [0.1587, 0.5, 0.8413])
    assert (high - low) / 2 == pytest.approx(1, abs=0.1), name
    assert abs(median) < 0.15, name


def true_result(sample: Sample) -> Result:
    """A track for each particle with hits on four layers, with its `particle_id` as its id. No tracker is needed."""
    hits = pandas.DataFrame(sample.hits).merge(pandas.DataFrame(sample.particles), on="particle_id")
    hits["flown"] = (hits.z - hits.vz).abs()
    hits = hits.sort_values(["particle_id", "flown"]).drop_duplicates(["particle_id", "layer"])
    hits = hits[(hits.groupby("particle_id").layer.transform("size") >= 4) & (np.hypot(hits.px, hits.py) > 0.25)]
    ids, counts = np.unique(hits.particle_id, return_counts=True)
    return Result({"track_id": ids}, hits.hit_id.to_numpy(), np.concatenate([[0], np.cumsum(counts)]))


def true_decays(sample: Sample, result: Result) -> pandas.DataFrame:
    particles = pandas.DataFrame(sample.particles).query("not primary")
    particles = particles[particles.particle_id.isin(result.tracks["track_id"])]
    particles["mass"] = np.where(particles.pdg.abs() == 2212, MASSES["proton"], MASSES["pion"])
    decays = particles.query("q > 0").merge(particles.query("q < 0"), on=["vx", "vy", "vz"], suffixes=("_0", "_1"))
    return decays.assign(mass=np.where(decays.mass_0 == decays.mass_1, MASSES["k0s"], MASSES["lambda"]))


def disks_in_a_falling_field(folder: Path) -> dict[str, Any]:
    """With the beam off the axis."""
    r, z = (axis.ravel() for axis in np.meshgrid(np.arange(0, 301, 50), np.arange(-2800, 2801, 100)))
    central, fall = 3.8, 0.2 / 2500**2
    field = {"r": r, "z": z, "br": central * fall * r * z, "bz": central * (1 - fall * z**2)}
    pandas.DataFrame(field).to_csv(folder / "field.csv", index=False)
    detector = trellis.detector("cms-phase2")
    return detector | {"field_map": str(folder / "field.csv"), "beam": detector["beam"] | {"x": 1.0, "y": -0.7}}


@pytest.mark.parametrize("has_disks", [False, True])
def test_the_pulls_of_decays_are_one_wide(has_disks: bool, tmp_path: Path) -> None:
    detector = disks_in_a_falling_field(tmp_path) if has_disks else trellis.detector("its2")
    parents = {"max_eta": 2.6, "min_pt": 2.5, "dn_deta": 0.3} if has_disks else {"max_eta": 0.8, "dn_deta": 3}
    sample = trellis.simulate(detector, events=1000, decays=6, max_turns=0.4, **parents)
    result = true_result(sample)
    true, analysis = true_decays(sample, result), Analysis(result, detector)
    is_late = np.hypot(true.vx, true.vy) > detector["layers"][0]["r_max"]

    for refit_as in ("pion", "own"):
        tracks = [
            analysis.refit(sample.hits, true[f"mass_{i}"] if refit_as == "own" else "pion", true[f"particle_id_{i}"])
            for i in range(2)
        ]
        fit = pandas.DataFrame(
            analysis.fit_decay(*(analysis.particles(tracks[i], true[f"mass_{i}"]) for i in range(2)))
        )
        assert fit.notna().all(axis=None)
        pulls = {axis: (fit[axis] - true[f"v{axis}"]) / fit[f"sigma_{axis}"] for axis in "xyz"}
        pulls["mass"] = (fit.mass - true.mass) / fit.sigma_mass
        pulls["1/pt"] = (1 / fit.pt - 1 / np.hypot(true.px_0 + true.px_1, true.py_0 + true.py_1)) / fit.cov_44**0.5
        for name, pull in pulls.items():
            assert_standard(pull, name)
            if not has_disks:  # few of those decays have four layers left
                assert_standard(pull[true.mass > 1], f"{name}, of Lambdas")
                assert_standard(pull[is_late], f"{name}, outside the first layer")
        assert_allclose(fit.px_0 + fit.px_1, fit.px, atol=1e-5)


def two_bodies(parent: Any, masses: list[float], random: np.random.Generator) -> tuple[Any, Any]:
    """The momenta of the daughters, for the masses of the parent and of both."""
    mass, first, second = masses
    energy = (mass**2 + first**2 - second**2) / (2 * mass)
    direction = random.normal(size=parent.shape)
    at_rest = np.sqrt(energy**2 - first**2) * direction / np.linalg.norm(direction, axis=0)
    boost = parent / mass
    momentum = at_rest + boost * ((boost * at_rest).sum(axis=0) / (np.sqrt(1 + (boost**2).sum(axis=0)) + 1) + energy)
    return momentum, parent - momentum


def fly(position: Any, momentum: Any, charge: int, length: float) -> tuple[Any, Any]:
    """Along a helix in ITS2's 0.5 T."""
    turn = -0.299792458e-3 * 0.5 * charge * length / np.linalg.norm(momentum, axis=0)
    way, across = length * momentum / np.linalg.norm(momentum, axis=0), momentum[0] + 1j * momentum[1]
    chord = (way[0] + 1j * way[1]) * np.exp(0.5j * turn) * np.sinc(turn / (2 * np.pi))
    across = across * np.exp(1j * turn)
    return position + np.array([chord.real, chord.imag, way[2]]), np.array([across.real, across.imag, momentum[2]])


def measured(origin: Any, momentum: Any, charge: int, mass: float, random: np.random.Generator) -> Table:
    (x, y, z), (px, py, pz) = fly(origin, momentum, charge, 20)
    sigmas, ones = [0.01, 0.02, 0.001, 0.001, 0.005], np.ones_like(x)
    left, up, turn, tilt, bend = (random.normal(0, sigma, len(x)) for sigma in sigmas)
    phi, pt = np.arctan2(py, px), np.hypot(px, py)
    table = {"x": x - left * np.sin(phi), "y": y + left * np.cos(phi), "z": z + up, "phi": phi + turn}
    table |= {
        "eta": np.arcsinh(pz / pt + tilt),
        "pt": 1 / (1 / pt + bend / charge),
        "q": charge * ones,
        "mass": mass * ones,
    }
    return table | {
        f"cov_{i}{j}": ones * ([*sigmas, 0][i] ** 2 if i == j else 0) for i in range(6) for j in range(i + 1)
    }


@pytest.fixture(scope="module")
def vacuum() -> Analysis:
    nothing = Result({}, np.zeros(0, np.uint64), np.zeros(1, np.int64), summary={"settings": {"fit.material": "none"}})
    return Analysis(nothing, "its2")


def test_neutral_and_charged_parents_enter_further_fits(vacuum: Analysis) -> None:
    """Xi_c -> Xi pi at the origin, Xi -> Lambda pi after 40 mm, and Lambda -> p pi after 60 more."""
    random, (pion, proton, lambda_mass) = np.random.default_rng(1), (MASSES[n] for n in ("pion", "proton", "lambda"))
    charm_mass, xi_mass, phi = 2.4704, 1.32171, random.uniform(-np.pi, np.pi, 2000)
    xi, first_pion = two_bodies(
        6 * np.array([np.cos(phi), np.sin(phi), np.sin(7 * phi)]), [charm_mass, xi_mass, pion], random
    )
    xi_vertex, xi = fly(0 * xi, xi, -1, 40)
    neutral, second_pion = two_bodies(xi, [xi_mass, lambda_mass, pion], random)
    lambda_vertex, _ = fly(xi_vertex, neutral, 0, 60)
    last_proton, last_pion = two_bodies(neutral, [lambda_mass, proton, pion], random)

    lambdas = vacuum.fit_decay(
        measured(lambda_vertex, last_proton, 1, proton, random), measured(lambda_vertex, last_pion, -1, pion, random)
    )
    bachelors = measured(xi_vertex, second_pion, -1, pion, random)
    xis, constrained = (vacuum.fit_decay(v0s, bachelors) for v0s in (lambdas, vacuum.constrain_mass(lambdas, "lambda")))
    charm = vacuum.fit_decay(xis, measured(0 * xi, first_pion, 1, pion, random))
    for fit, mass, vertex, charge in [
        (lambdas, lambda_mass, lambda_vertex, 0),
        (xis, xi_mass, xi_vertex, -1),
        (constrained, xi_mass, xi_vertex, -1),
        (charm, charm_mass, 0 * xi, 0),
    ]:
        assert (fit["q"] == charge).all()
        assert_standard((fit["mass"] - mass) / fit["sigma_mass"], f"mass {mass}")
        assert fit["chi2"].mean() == pytest.approx(1, abs=0.15)
        for axis, true in zip("xyz", vertex, strict=True):
            assert_standard((fit[axis] - true) / fit[f"sigma_{axis}"], f"{axis} of {mass}")
    assert constrained["sigma_mass"].mean() < 0.9 * xis["sigma_mass"].mean()

    flight = vacuum.decay_length(xis, ORIGIN)
    assert_standard((flight["length"] - 40) / flight["sigma_length"])
    assert np.median(flight["pointing_angle"]) < 1.5e-3
    assert vacuum.distance(xis, ORIGIN)["chi2"].mean() == pytest.approx(2, abs=0.2)
    assert np.median(vacuum.decay_length(lambdas, ORIGIN)["pointing_angle"]) > 0.005


def test_three_daughters_and_two_charges(vacuum: Analysis) -> None:
    random, vertex = np.random.default_rng(2), np.array([[30.0], [-20], [50]]) * np.ones(1500)
    momenta = [np.array([[2], [-1], [1]]) + random.normal(0, 0.3, vertex.shape) for _ in range(3)]
    charges, masses = (2, -1, 1), (2.8084, MASSES["pion"], MASSES["kaon"])
    fit = vacuum.fit_decay(*(measured(vertex, *each, random) for each in zip(momenta, charges, masses, strict=True)))
    energy = sum(np.sqrt(mass**2 + (p**2).sum(axis=0)) for p, mass in zip(momenta, masses, strict=True))
    assert_standard((fit["mass"] - np.sqrt(energy**2 - (sum(momenta) ** 2).sum(axis=0))) / fit["sigma_mass"])
    assert_standard((fit["x"] - 30) / fit["sigma_x"])
    assert set(zip(fit["q"], fit["ndf"], strict=True)) == {(2, 3)}
    assert fit["chi2"].mean() == pytest.approx(3, abs=0.25)


def test_distances_to_a_vertex_without_the_track_are_unbiased() -> None:
    sample = trellis.simulate("its2", events=300, dn_deta=3, max_eta=0.9, decays=0)
    result = trellis.reconstruct(sample.hits, "its2", settings=COVARIANCES)
    analysis, tracks = Analysis(result, "its2"), pandas.DataFrame(result.tracks).query("vertex_id >= 0")
    particles = analysis.particles(tracks.track_id)
    others = analysis.vertices_without(tracks.vertex_id, tracks.track_id)
    assert_array_equal(others["n_tracks"], result.vertices["n_tracks"][tracks.vertex_id] - 1)
    unbiased, biased = analysis.distance(particles, others), analysis.distance(particles, tracks.vertex_id)
    for name in ("d0", "dz"):
        assert_standard(unbiased[name] / unbiased[f"sigma_{name}"], name)
    assert np.median(biased["chi2"]) < 0.8 * np.median(unbiased["chi2"])
    assert_allclose(unbiased["distance"], np.hypot(unbiased["d0"], unbiased["dz"] / np.cosh(tracks.eta)), rtol=1e-3)

    on_beam = analysis.distance(particles, {"x": 0 * tracks.z0, "y": 0 * tracks.z0, "z": tracks.z0})
    assert_allclose(on_beam["d0"], tracks.d0, atol=1e-3)
    assert_allclose(np.quantile(on_beam["sigma_d0"] / tracks.sigma_d0, [0.1, 0.5, 0.9]), 1, atol=0.05)


def test_a_heavier_particle_loses_more_energy_and_scatters_more(sample: Sample, result: Result) -> None:
    analysis, tracks = Analysis(result, sample.detector), pandas.DataFrame(result.tracks)
    slow = tracks.query("0.4 < pt < 0.5 and abs(eta) < 0.5 and layers == 127 and mass < 0.2")
    pions, protons = (analysis.particles(slow.track_id, mass, at="beam") for mass in ("pion", "proton"))
    light, heavy = analysis.to_radius(pions, 420), analysis.to_radius(protons, 420)
    assert_allclose(np.hypot(light["x"], light["y"]), 420, atol=0.01)
    assert np.all(slow.pt - heavy["pt"] > 3 * (slow.pt - light["pt"]))
    assert np.all(heavy["cov_22"] > 2 * light["cov_22"])
    assert np.median(analysis.to_point(heavy, slow.x, slow.y)["pt"] / slow.pt) == pytest.approx(1, abs=0.01)
    assert_allclose(
        analysis.to_plane(pions, [0, 0, 0], np.c_[pions["px"], pions["py"], 0 * slow.pt])["x"], slow.x, atol=1e-3
    )
    assert np.isnan(analysis.to_radius(pions, 1e4)["pt"]).all()

    same, as_protons = (analysis.refit(sample.hits, mass, slow.track_id) for mass in ("pion", "proton"))
    assert same.keys() == result.tracks.keys()
    assert_allclose(same["pt"], slow.pt, rtol=1e-4)
    assert np.all(as_protons["sigma_qopt"] > 1.5 * same["sigma_qopt"])


def test_the_finder_agrees_with_the_run_and_with_the_fitter(sample: Sample, tmp_path: Path) -> None:
    result = trellis.reconstruct(sample.hits, sample.detector, settings=COVARIANCES | {"output.v0s": True})
    trellis.write_result(result, tmp_path / "result")
    analysis = Analysis(trellis.read_result(tmp_path / "result"), sample.detector)
    v0s = analysis.find_v0s()
    for name in ("pdg", "positive_id", "negative_id", "vertex_id"):
        assert_array_equal(v0s[name], result.v0s[name])
    kaons = pandas.DataFrame(v0s).query("pdg == 310")
    fit = analysis.fit_decay(*(analysis.particles(ids, "pion") for ids in (kaons.positive_id, kaons.negative_id)))
    assert_allclose(fit["mass"], kaons.mass, atol=1e-4)
    with pytest.warns(RuntimeWarning, match=r"v0s\.max_partners"):
        assert len(analysis.find_v0s({"v0s.max_partners": 2})["pdg"]) < len(v0s["pdg"])


def test_rows_without_an_answer_are_nan_and_no_rows_give_none(sample: Sample, result: Result) -> None:
    analysis = Analysis(result, sample.detector)
    lost, other = analysis.to_radius(analysis.particles([0, 1]), [1e6, 30]), analysis.particles(2)
    decays = analysis.fit_decay(lost, other)
    for table in (
        decays,
        analysis.constrain_mass(decays, 1),
        analysis.distance(lost, 0),
        analysis.decay_length(decays, 0),
    ):
        assert all(np.isnan(column[0]) for column in table.values() if column.dtype.kind == "f")
    assert np.isnan(analysis.distance(other, [-1, 0])["chi2"]).tolist() == [True, False]
    own = np.flatnonzero(result.tracks["vertex_id"] == 0)
    assert np.isnan(analysis.vertices_without([0, -1], *own)["z"]).all()
    assert len(analysis.fit_decay(analysis.particles([]), other)["mass"]) == 0


def test_mistakes_are_named(sample: Sample, small: Sample, result: Result) -> None:
    analysis = Analysis(result, sample.detector)
    two, three = analysis.particles([0, 1]), analysis.particles([2, 3, 4])
    four_layers = sample.detector | {"layers": sample.detector["layers"][:4]}
    for mistake, message in [
        (lambda: Analysis(trellis.reconstruct(small.hits, "its2"), "its2").find_v0s(), r"output\.covariances"),
        (lambda: Analysis(result, four_layers).particles(), "layer"),
        (lambda: Analysis(replace(result, summary={}), four_layers).particles(), "a hit on a layer that this detector"),
        (lambda: Analysis(result, sample.detector | {"bz": 0.2}), "another detector, whose bz is 0.5, not 0.2"),
        (lambda: Analysis(result, "its3"), "another detector, whose layer_positions"),
        (lambda: analysis.particles([10**9]), "no row has the track_id 1000000000"),
        (lambda: analysis.particles([0], 139.57), "GeV"),
        (lambda: analysis.particles([0], "pino"), "pion"),
        (lambda: analysis.fit_decay(two), "2 to 1000"),
        (lambda: analysis.fit_decay(two, three), "same number of rows"),
        (lambda: analysis.fit_decay(result.tracks, two), r"Analysis\.particles"),
        (lambda: analysis.to_radius(analysis.fit_decay(two, analysis.particles([5, 6])), 50), "only tracks"),
        (lambda: analysis.to_radius(two, -100), "above 0"),
        (lambda: analysis.to_plane(two, [0, 0, 9], [0, 0, 0]), "must not be zero"),
        (lambda: analysis.refit(small.hits, "pion"), "hit_id"),
        (lambda: analysis.find_v0s({"v0s.max_chi": 1}), "did you mean"),
    ]:
        with pytest.raises(ValueError, match=message):
            mistake()


def test_the_tutorial_finds_both_peaks(folder: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    page = (folder.parents[1] / "docs" / "decays.md").read_text()
    monkeypatch.chdir(tmp_path)
    Path("data").symlink_to(folder.parent)
    names: dict[str, Any] = {}
    exec("\n".join(re.findall("```python\n(.*?)```", page, re.DOTALL)), names)
    for found, mass, width in [(names["kaons"], MASSES["k0s"], 0.015), (names["lambdas"], MASSES["lambda"], 0.005)]:
        offsets = (found.mass - mass) / width
        peak, sidebands = offsets[abs(offsets) < 2], offsets[(abs(offsets) > 4) & (abs(offsets) < 6)]
        assert len(peak) > max(15, 4 * len(sidebands))
        assert abs(peak.mean()) < 3 / np.sqrt(len(peak))
    assert Path("v0s.png").exists()


def test_the_manuals_code_is_from_an_example(folder: Path) -> None:
    page, example = ((folder.parents[1] / name).read_text() for name in ("docs/analysis.md", "examples/5_k0s.cpp"))
    (block,) = re.findall("```cpp\n(.*?)```", page, re.DOTALL)
    assert all(line in example for line in block.splitlines())
