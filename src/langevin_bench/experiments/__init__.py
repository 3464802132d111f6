"""Plans, the result cache, and the studies. Data flows one way: config, plan, measurements, tidy tables."""
