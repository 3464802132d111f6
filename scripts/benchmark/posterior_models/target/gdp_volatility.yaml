smooth: {numpyro: models.volatility}
