smooth: {numpyro: models.robust}
