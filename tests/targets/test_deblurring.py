"""The deblurring posterior, against SciPy's filters."""

import jax
import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import langevin_bench as lb
from langevin_bench.config.compose import DATA_DIR, compose
from langevin_bench.config.target import target_files
from langevin_bench.core.errors import InputError, UnsupportedError
from langevin_bench.targets.deblurring import blur, blur_taps

PIXELS = np.random.default_rng(0).random((3, 7))


@pytest.fixture
def file(tmp_path):
    np.save(path := tmp_path / "scene.npy", PIXELS)
    return str(path)


@pytest.mark.parametrize(("boundary", "mode"), [("reflect", "reflect"), ("periodic", "wrap")])
def test_the_likelihood_of_an_observation_and_its_gradient(file, boundary, mode):
    target = lb.load_target(
        "deblurring", data=file, noise=0.1, beta=4, image={"observed": True, "boundary": boundary}
    )
    matrix = np.array([ndimage.uniform_filter(e.reshape(3, 7), 5, mode=mode).ravel() for e in np.eye(21)]).T
    x = np.random.default_rng(1).random(21)
    residual = matrix @ x - PIXELS.ravel()
    with jax.enable_x64(True):
        value, gradient = jax.jit(lambda f: (f.value(x), f.gradient(x)))(target.likelihood)
    assert float(value) == pytest.approx(4 * residual @ residual / (2 * 0.1**2))
    assert np.asarray(gradient) == pytest.approx(4 * matrix.T @ residual / 0.1**2)
    assert target.constants["L_f"] == pytest.approx(4 * np.linalg.norm(matrix, 2) ** 2 / 0.1**2)
    assert (target.truth, target.prior.columns, target.prior.weight) == (None, 7, 48)
    assert "taken as the observation" in target.notes[0]


def test_a_width_is_that_at_half_maximum():
    image, sd = np.random.default_rng(2).random((20, 20)), 1.5
    found = blur(image, blur_taps("gaussian", sd * np.sqrt(8 * np.log(2))), "reflect")
    assert found == pytest.approx(ndimage.gaussian_filter(image, sd))
    assert blur_taps("uniform", 4) == pytest.approx(np.array([0.5, 1, 1, 1, 0.5]) / 4)
    assert blur_taps("uniform", 1).tolist() == [1]


def test_the_built_in_image_is_shrunk_blurred_and_given_its_noise():
    target = lb.load_target("deblurring", side=64)
    assert target.truth == pytest.approx(
        np.asarray(Image.open(DATA_DIR / "camera.png")).reshape(64, 8, 64, 8).mean((1, 3)) / 255
    )
    errors = (target.observation - ndimage.uniform_filter(target.truth, 5)) / 0.003
    assert (errors.mean(), errors.std()) == pytest.approx((0, 1), abs=4 / 64)
    assert target.psnr(target.truth + 0.1) == pytest.approx(20)
    assert target_files(compose("target", "deblurring")) == [DATA_DIR / "camera.png"]
    with pytest.raises(UnsupportedError, match="Making a reference is too slow"):
        lb.reference(target)


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"side": 5, "image": {"observed": True}}, "shrinking an observation"),
        ({"side": 5000}, "side must be a whole number from 2 to 1,024"),
        ({"side": 2.5}, "side must be a whole number"),
        ({"dim": 4}, "'dim' does not apply to an image"),
        ({"penalty": {"kind": "l1"}}, "takes the penalty total_variation_2d"),
        ({"image": {"widht": 3}}, "width"),
    ],
)
def test_refusals_name_the_cause(file, overrides, cause):
    with pytest.raises(InputError, match=cause):
        lb.load_target("deblurring", data=file, **overrides)
