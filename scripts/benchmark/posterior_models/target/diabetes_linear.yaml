smooth: {numpyro: models.linear}
