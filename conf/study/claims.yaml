kind: claims
description: The ledger, with the verdict and the slack of every claim
claims: all
