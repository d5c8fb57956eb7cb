"""The theory, the fits and the explicit code, against published numbers and synthetic signals."""

import numpy as np
import pytest
from scipy.special import wofz

from semipic import BadInput, fits, theory
from semipic.explicit_pic import Beam, ExplicitPic
from semipic.reproduce.physics.whistler import brightest_track


def test_two_stream_growth_solves_the_dispersion_relation():
    growth = theory.two_stream_growth(3, 0.2)
    assert growth == pytest.approx(0.3534, abs=5e-5)
    assert 0.5 / (1j * growth - 0.6) ** 2 + 0.5 / (1j * growth + 0.6) ** 2 == pytest.approx(1)
    assert theory.two_stream_growth(5.1, 0.2) == 0


def test_weibel_growth_solves_the_kinetic_relation_and_stops_at_the_cutoff():
    k = 0.2 * np.pi
    growth = theory.weibel_growth(k, 0.05, 4, 100)
    assert growth == pytest.approx(0.03071, abs=5e-6)
    xi = 1j * growth / (np.sqrt(2) * k * 0.05)
    assert 4 * (1 + xi * 1j * np.sqrt(np.pi) * wofz(xi)) == pytest.approx(growth**2 + k**2 + 1.01)
    assert theory.weibel_growth(1.72, 0.05, 4, 100) > 0 == theory.weibel_growth(1.74, 0.05, 4, 100)


def test_parallel_waves_have_their_textbook_limits():
    without_ions = theory.ParallelWaves(0.5, 1e12)
    assert theory.ParallelWaves(0.01, 1e12).whistler([1])[0] == pytest.approx(0.01 / 2, rel=1e-4)
    left, _, _, right = without_ions.branches(0)[:, 0]
    assert (left, right) == pytest.approx((0.25 - np.sqrt(1.0625), 0.25 + np.sqrt(1.0625)))
    assert theory.ParallelWaves(0.5, 100).branches(50)[1:3, 0] == pytest.approx([-0.005, 0.5], rel=1e-3)
    # k^2 = omega^2 + omega / (Omega - omega), differentiated by hand at omega = 0.25.
    k = np.sqrt(0.25**2 + 1)
    assert without_ions.whistler_group_speed(k) == pytest.approx(2 * k / (2 * 0.25 + 0.5 / 0.25**2))
    assert theory.discrete_frequency(1, 2) == pytest.approx(np.pi / 4)


def test_the_expansion_has_the_papers_numbers_and_flows_with_its_width():
    cloud = theory.Expansion(0.5, 0.05, 100)
    assert cloud.tau == pytest.approx(100.4, abs=0.15)
    assert cloud.ion_energy_share(300) == pytest.approx(0.887 * 1.003, abs=1e-3)
    assert cloud.central_density(cloud.tau) == pytest.approx(2**-1.5)
    assert cloud.share_within(cloud.width(70), 70) == pytest.approx(0.19875, abs=1e-5)
    assert cloud.flow_slope(70) == pytest.approx(np.log(cloud.width(70.5) / cloud.width(69.5)), rel=1e-4)


def test_growth_is_fitted_inside_its_window_only():
    time = np.linspace(0, 10, 101)
    signal = np.exp(0.3 * np.clip(time, 2, 7) + 1j * time)
    assert fits.growth_rate(time, signal, 2, 7) == pytest.approx(0.3)
    centres, rates = fits.running_growth_rate(time, signal, 1)
    assert np.interp([1, 5, 9], centres, rates) == pytest.approx([0, 0.3, 0])
    with pytest.raises(BadInput, match="window"):
        fits.growth_rate(time, signal, 5, 12)


def test_a_peak_is_found_between_bins_and_with_its_sign():
    time = 0.5 * np.arange(400)
    omega, power = fits.frequency_spectrum(time, np.exp(-0.7137j * time) + 3 * np.exp(0.4j * time))
    assert fits.peak_frequency(omega, power, 0, 2) == pytest.approx(0.7137, abs=0.02 * (omega[1] - omega[0]))
    assert fits.peak_frequency(omega, power, -2, 2) == pytest.approx(-0.4, abs=1e-3)


def test_a_reduced_spectrum_holds_each_waves_power_in_its_shell():
    x, y, z = np.meshgrid(*[np.arange(16) * np.pi / 8] * 3, indexing="ij")
    field = 7 + 2 * np.cos(3 * x + 4 * y + z)
    k, across = fits.reduced_spectrum(field, {0: 2 * np.pi, 1: 2 * np.pi})
    assert k == pytest.approx(np.arange(1, 9))
    assert across == pytest.approx(2.0 * (k == 5))
    assert fits.reduced_spectrum(field, {2: 2 * np.pi})[1] == pytest.approx(2.0 * (k == 1))
    assert fits.power_law_slope(k, k**-4.1, 2, 6) == pytest.approx(-4.1)


def test_the_explicit_code_oscillates_at_the_plasma_frequency_and_keeps_its_momentum():
    cells, dt = 64, 0.1
    lattice = (np.arange(4 * cells) + 0.5) / 4
    electrons = Beam(-1, lattice.copy(), 1e-3 * np.sin(2 * np.pi * lattice / cells))
    ions = Beam(1 / 3, lattice.copy(), np.zeros_like(lattice))
    code, probe = ExplicitPic(cells, dt, [electrons, ions]), []
    initial = code.kinetic_energy()
    for _ in range(1000):
        code.step()
        probe.append(code.field[cells // 4])
    omega, power = fits.frequency_spectrum(dt * np.arange(1000), np.array(probe))
    assert fits.peak_frequency(omega, power, 0.1, 3) == pytest.approx(np.sqrt(4 / 3), rel=0.003)
    assert abs(electrons.velocity.sum() + 3 * ions.velocity.sum()) < 1e-13
    assert code.kinetic_energy() + code.electric_energy() == pytest.approx(initial, rel=0.06)


@pytest.mark.parametrize(("mach", "beta", "gamma"), [(3, 1, 2), (0.5, 0.1, 5 / 3), (20, 4, 5 / 3)])
def test_the_perpendicular_shock_conserves_momentum_and_energy(mach, beta, gamma):
    compression, speed = theory.perpendicular_shock(mach, beta, gamma)
    ahead, behind = mach + speed, speed
    assert ahead == pytest.approx(compression * behind)
    pressure = ahead**2 + beta / 2 + 1 / 2 - compression * behind**2 - compression**2 / 2
    heat = gamma / (gamma - 1)
    assert behind**2 / 2 + heat * pressure / compression + compression == pytest.approx(
        ahead**2 / 2 + heat * beta / 2 + 1
    )


@pytest.mark.parametrize("speed", [0.3, 0.62, 1.0])
def test_a_packets_speed_is_not_that_of_a_jump_to_its_neighbour(speed):
    length, time = 600, np.linspace(100, 1200, 200)
    x = np.linspace(0, length, 1024, endpoint=False)

    def packet(start):
        distance = (x - start - speed * time[:, None] + length / 2) % length - length / 2
        return np.exp(-((distance / 15) ** 2))

    grown = np.minimum(time / 600, 1)[:, None] ** 2
    envelope = np.maximum(grown * packet(550), 0.6 * (1 - grown) * packet(510))
    assert brightest_track(envelope, time, x) == (pytest.approx(speed, abs=2e-3), pytest.approx(550, abs=2))
