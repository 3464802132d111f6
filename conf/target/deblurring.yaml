label: Deblurring
description: A blurred, noisy image under a total-variation prior; give your own with --data
data: camera
params: {side: 256, seed: 0}
image: {observed: false, blur: uniform, width: 5, boundary: reflect}
noise: 0.003
penalty: {kind: total_variation_2d, weight: 12.0}
