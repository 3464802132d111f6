defaults: [ula, _self_]
label: SGULA
description: Another name for ula
alias: true
