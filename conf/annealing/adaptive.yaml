label: Adaptive
description: Equal steps in the length of the path, which pilot runs measure
pilot: length
