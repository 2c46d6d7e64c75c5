"""Updates an optimiser's state after parameters are changed outside its `step`."""

import torch
from torch import Tensor
from torch.optim import LBFGS, Optimizer

# torch.optim's first-moment buffers. Its other buffers hold gradient magnitudes.
MOMENTUM_BUFFERS = ("exp_avg", "momentum_buffer", "grad_avg", "prev")


def reset_optimizer_state(optimizer: Optimizer, parameter: Tensor, is_new: Tensor) -> None:
    """Zero the parameter's momentum. `is_new` flags the entries of newly added waves."""
    if isinstance(optimizer, LBFGS):  # Its curvature pairs span all parameters.
        optimizer.state.clear()
        return
    for name, buffer in optimizer.state.get(parameter, {}).items():
        if not isinstance(buffer, Tensor) or buffer.shape != parameter.shape:
            continue
        if name in MOMENTUM_BUFFERS:
            buffer.zero_()
        else:  # An inactive slot has had zero gradients, so its first steps would be too long.
            buffer.copy_(torch.where(is_new, buffer.max(), buffer))
