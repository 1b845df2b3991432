"""Reference-guided self-attention, which keeps an edit looking like its original."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from torch import Tensor

Reference = list[Tensor]
"""What each guided layer saw in one UNet pass. Its keys and values follow from that."""


@contextmanager
def recording(unet: Any) -> Iterator[Reference]:
    reference: Reference = []

    def record(usual: Any, layer: Any, tokens: Tensor, **unused: Any) -> Tensor:
        reference.append(tokens)
        return usual(layer, tokens)

    with _processing(unet, record):
        yield reference


@contextmanager
def attending_to(unet: Any, reference: Reference, kept: dict[int, Tensor]) -> Iterator[None]:
    """Take keys and values from the reference. `kept` picks its tokens, by a layer's count."""
    by_layer = dict(zip(_guided_layers(unet), reference, strict=True))

    def attend(usual: Any, layer: Any, tokens: Tensor, **unused: Any) -> Tensor:
        seen = by_layer[layer]
        if (indices := kept.get(seen.shape[1])) is not None:
            seen = seen.index_select(1, indices)
        return usual(layer, tokens, encoder_hidden_states=seen)

    with _processing(unet, attend):
        yield


def _guided_layers(unet: Any) -> list[Any]:
    """The self-attention of the last two up blocks: 6 of SD 1.5's 16 layers."""
    transformers = [attention for block in unet.up_blocks[-2:] for attention in block.attentions]
    return [block.attn1 for transformer in transformers for block in transformer.transformer_blocks]


@contextmanager
def _processing(unet: Any, function: Any) -> Iterator[None]:
    usual = {layer: layer.processor for layer in _guided_layers(unet)}
    for layer, processor in usual.items():
        layer.set_processor(partial(function, processor))
    try:
        yield
    finally:
        for layer, processor in usual.items():
            layer.set_processor(processor)
