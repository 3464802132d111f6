"""The image keys of a target config become a deblurring posterior."""

import dataclasses
from pathlib import Path

import numpy as np

from langevin_bench.config.compose import DATA_DIR, Config
from langevin_bench.config.target_constants import target_constants
from langevin_bench.config.target_schema import TargetSchema
from langevin_bench.core.errors import InputError
from langevin_bench.io.images import read_image, shrunk
from langevin_bench.targets.deblurring import BlurLikelihood, Deblurring, blur, blur_taps
from langevin_bench.targets.penalties import TotalVariation2D


def image_target(config: Config, schema: TargetSchema, path: Path) -> Deblurring:
    image, noise, side = schema.image, schema.noise, schema.params["side"]
    assert image is not None
    assert noise is not None
    assert schema.penalty is not None
    pixels, changes = read_image(path)
    name, size = path.stem if path.parent == DATA_DIR else path.name, _size(pixels)
    taps, truth = blur_taps(image.blur, image.width), None
    model = f"a {image.blur} blur {image.width:g} pixels wide, and noise of sd {noise:g}"
    if image.observed:
        if max(pixels.shape) > side:
            raise InputError(
                f"{name} has {size}, and shrinking an observation would change its blur and its noise. "
                f"Crop it, or raise target.side from {side}."
            )
        source = f"{name}, of {size}, is taken as the observation, made by {model}."
    else:
        truth = shrunk(pixels, side)
        errors = np.random.default_rng(schema.params["seed"]).standard_normal(truth.shape)
        size += f" shrunk to {_size(truth)}" * (truth.shape != pixels.shape)
        pixels = blur(truth, taps, image.boundary) + noise * errors
        source = f"{name}, of {size}, is taken as the clean image. The observation is simulated by {model}."
        source += " If the file is blurred already, set target.image.observed=true." * (
            path.parent != DATA_DIR
        )
    if pixels.size < 2:
        raise InputError(f"{name} has one pixel. Total variation needs at least two.")
    likelihood = BlurLikelihood.of(pixels, taps, image.boundary, noise)
    prior = dataclasses.replace(TotalVariation2D(**schema.penalty.arguments), columns=pixels.shape[1])
    names = {**schema.params, "dim": pixels.size}
    constants, lapsed = target_constants(config, schema, prior, names, likelihood.constants())
    # The prior alone lets a pixel differ from its neighbours by about 1 / weight.
    around_observation = {"mean": pixels.ravel(), "sd": max(min(0.5 / prior.weight, 0.5), noise)}
    return Deblurring(
        likelihood,
        prior,
        truth,
        constants=constants,
        name=config.name,
        label=schema.label,
        start=schema.start.model_dump() if schema.start else around_observation,
        notes=(" ".join([source, *changes]), *lapsed),
        params=schema.params,
        beta=schema.beta,
    )


def _size(pixels: np.ndarray) -> str:
    return "{} x {} pixels".format(*pixels.shape)
