smooth: {numpyro: models.logistic}
