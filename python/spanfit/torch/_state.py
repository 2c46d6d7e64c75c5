"""Loading tensors whose shapes depend on the data that a module has seen."""

from collections.abc import Iterable, Mapping
from typing import Any

from torch import nn


def resize_for_loading(
    module: nn.Module, names: Iterable[str], state: Mapping[str, Any], prefix: str
) -> None:
    """Give these tensors their saved shapes. They stay the objects that an optimiser holds."""
    for name in names:
        tensor, saved = getattr(module, name), state.get(prefix + name)
        if tensor is not None and saved is not None and tensor.shape != saved.shape:
            tensor.grad = None
            tensor.data = tensor.new_zeros(saved.shape)
