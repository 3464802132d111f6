label: Power
description: Short steps near the start, for a target much narrower than it
params: {a: 4.0}
b: u**a
