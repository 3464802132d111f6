label: Cosine
description: Short steps at both ends
b: (1 - cos(pi * u)) / 2
