"""Self-attention a block of queries at a time.

On a CPU, torch's fused kernel gains nothing from bfloat16, and plain matrix products do. Each
block's weights stay in the cache and are recomputed for the gradient, so the whole matrix is never
held.
"""

from collections.abc import Iterator
from itertools import product
from typing import Any

import torch
from torch import Tensor

_BLOCK_ENTRIES = 2**20
_HEADS_AT_ONCE = 2


def process(
    layer: Any, tokens: Tensor, encoder_hidden_states: Tensor | None = None, **_: Any
) -> Tensor:
    """An attention processor for diffusers."""
    seen = tokens if encoder_hidden_states is None else encoder_hidden_states
    projected = layer.to_q(tokens), layer.to_k(seen), layer.to_v(seen)
    query, key, value = map(layer.head_to_batch_dim, projected)
    # Softmax ignores the mean key, and without it the scores are small enough for half precision.
    mixed = attend(query * layer.scale, key - key.mean(1, keepdim=True), value)
    return layer.to_out[0](layer.batch_to_head_dim(mixed))


def attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """softmax(query keyᵀ) value, on (heads, tokens, channels)."""
    return _Attention.apply(query, key, value)


class _Attention(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        context.save_for_backward(query, key, value)
        mixed = torch.empty_like(query)
        for heads, rows, weights in _blocks(query, key):
            mixed[heads, rows] = weights @ value[heads]
        return mixed

    @staticmethod
    def backward(context: Any, of_mixed: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        query, key, value = context.saved_tensors
        of_query, value_columns = torch.empty_like(query), value.mT.contiguous()
        # Transposed, so that the large operand of each product is read along its rows.
        of_key, of_value = torch.zeros(2, *key.mT.shape, device=key.device)
        for heads, rows, weights in _blocks(query, key):
            of_weights = of_mixed[heads, rows] @ value_columns[heads]
            of_scores = torch._softmax_backward_data(of_weights, weights, -1, weights.dtype)
            of_query[heads, rows] = of_scores @ key[heads]
            of_key[heads] += query[heads, rows].mT @ of_scores
            of_value[heads] += of_mixed[heads, rows].mT @ weights
        return of_query, of_key.mT.to(key.dtype), of_value.mT.to(value.dtype)


def _blocks(query: Tensor, key: Tensor) -> Iterator[tuple[slice, slice, Tensor]]:
    key_columns = key.mT.contiguous()
    height = max(1, _BLOCK_ENTRIES // key.shape[1])
    for head, row in product(
        range(0, len(query), _HEADS_AT_ONCE), range(0, query.shape[1], height)
    ):
        heads, rows = slice(head, head + _HEADS_AT_ONCE), slice(row, row + height)
        yield heads, rows, (query[heads, rows] @ key_columns[heads]).softmax(-1)
