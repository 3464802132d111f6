label: MYULA
description: ULA on the Moreau envelope of the penalty (Durmus, Moulines and Pereyra 2018)
drift: moreau
smoothing: 2 * h
