smooth: {numpyro: models.schools}
