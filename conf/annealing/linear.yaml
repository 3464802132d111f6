label: Linear
description: Equal steps in b
b: u
