import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import special, stats

from langevin_bench.sampling import random
from langevin_bench.sampling.noise import Lanes, NoiseSource, Stream


@pytest.fixture(autouse=True)
def float64():
    with jax.enable_x64(True):
        yield


def lanes(seeds, chains):
    return Lanes(np.repeat(np.uint32(seeds), chains), np.tile(np.arange(chains, dtype=np.uint32), len(seeds)))


def draw(source, batch, first, stop, stream=Stream.STEPS):
    """The noise that `loop` hands out, as (step, lane, number), normals first."""

    def keep(k, noise, kept):
        return kept.at[k - first].set(
            jnp.hstack([noise.normal.reshape(len(noise.normal), -1), noise.uniform])
        )

    empty = jnp.zeros((stop - first, len(batch.seed), source.normals * source.dim + source.uniforms))
    return np.asarray(source.loop(keep, empty, batch, stream, jnp.int32(first), jnp.int32(stop)))


@pytest.mark.parametrize(
    ("key", "counter", "words"),
    [
        (0, (0, 0), (0xFF1DAE59, 0x6CD10DF2)),
        (0xFFFFFFFF, (0xFFFFFFFF, 0xFFFFFFFF), (0x2C3F628B, 0xAB4FD7AD)),
        (0x13198A2E, (0x243F6A88, 0x85A308D3), (0xDD7CE038, 0xF62A4C12)),
    ],
)
def test_philox_gives_the_known_answers_of_random123(key, counter, words):
    assert tuple(map(int, random.philox(*np.uint32([key, *counter])))) == words


def test_float32_normals_are_the_exact_quantiles():
    spread = np.random.default_rng(0).integers(2**32, size=200_000)
    words = np.concatenate(
        [spread, np.arange(4096), 2**32 - 1 - np.arange(4096), np.geomspace(1, 2**31, 5000)]
    )
    words = words.astype(np.uint32)
    exact = special.ndtri(((words >> 1) + 0.5) / 2**32) * np.where(words & 1, -1, 1)
    np.testing.assert_allclose(random.normal32(words), exact, rtol=0, atol=1e-6)
    assert exact.max() == pytest.approx(6.34, abs=0.005)


def test_float64_normals_are_the_exact_quantiles_to_a_few_ulp_from_the_centre_to_the_last_tail():
    rng, near = np.random.default_rng(0), np.arange(4096)
    by_size = (2 ** rng.uniform(0, 51, 200_000)).astype(np.int64)
    lower = np.concatenate(
        [rng.integers(2**51, size=200_000), by_size, 2**51 - by_size, near, 2**51 - 1 - near]
    )

    def normals(counts):
        return np.asarray(jax.jit(random.normal64)(np.uint32(counts >> 20), np.uint32(counts << 12)))

    exact = special.ndtri((lower + 0.5) / 2**52)
    np.testing.assert_array_max_ulp(normals(lower), exact, 8)
    np.testing.assert_array_equal(normals(2**52 - 1 - lower), -normals(lower))
    assert exact.min() == pytest.approx(-8.21, abs=0.005)


def test_extreme_words_give_finite_numbers_strictly_inside_their_range():
    ends = np.uint32([0, 2**32 - 1])
    for uniform in random.uniform32(ends), random.uniform64(ends, ends):
        assert ((uniform > 0) & (uniform < 1)).all()
    np.testing.assert_allclose(random.normal64(ends, ends), np.array([1, -1]) * special.ndtri(2.0**-53), 1e-6)


@pytest.mark.parametrize("precise", [False, True])
def test_noise_is_standard_and_independent_along_every_axis(precise):
    source = NoiseSource(dim=3, normals=2, uniforms=2, precise=precise)
    noise = draw(source, lanes(range(8), 256), 0, 200).reshape(200, 8, 256, 8)
    noise = np.concatenate([noise[..., :6], special.ndtri(noise[..., 6:])], axis=-1)
    other = draw(source, lanes(range(8), 256), 0, 200, Stream.MEMORY).reshape(noise.shape)[..., :6]

    assert stats.kstest(noise.ravel(), "norm").pvalue > 1e-4
    scores = [(noise[..., :6] * other).mean() * np.sqrt(other.size)]
    for values in noise, (noise**2 - 1) / np.sqrt(2):
        scores.append(values.mean() * np.sqrt(values.size))
        for axis in range(4):
            for lag in (1, 2, 6):
                ordered = np.moveaxis(values, axis, 0)
                products = ordered[lag:] * ordered[:-lag]
                scores.append(products.mean() * np.sqrt(products.size))
    assert np.abs(scores).max() < 4.5


@pytest.mark.parametrize("precise", [False, True])
def test_noise_depends_on_its_address_alone(precise):
    source = NoiseSource(dim=2, uniforms=1, precise=precise)
    whole = draw(source, lanes([5, 9], 40), 0, 1200)
    part = draw(source, Lanes(np.uint32([9, 5]), np.uint32([3, 39])), 701, 1200)
    np.testing.assert_array_equal(part, whole[701:, [43, 39]])
    np.testing.assert_array_equal(source.at(lanes([5], 1), Stream.STEPS, 7).normal[0, 0], whole[7, 0, :2])
