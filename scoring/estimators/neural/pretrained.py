"""A pretrained transformer that turns texts into vectors."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from safetensors import SafetensorError
from tokenizers import Encoding, Tokenizer
from torch import Tensor, nn
from torch.nn.functional import normalize
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging

from dialjury.errors import InputError
from scoring.estimators.neural.descent import half_precision, integers

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
TOKENS_PER_BATCH = 640
MAX_CHARACTERS_PER_TOKEN = 20
# No code from a hub or a file ever runs. On texts this short, plain attention also trains 1.7
# times as fast on a CPU as the fused kernel.
_OPTIONS: dict[str, Any] = {
    "trust_remote_code": False,
    "attn_implementation": "eager",
    "dtype": torch.float32,
}


class SentenceEncoder(nn.Module):
    """The mean of a text's token vectors, at unit length."""

    def __init__(self, transformer: Any, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.transformer, self.tokenizer = transformer, tokenizer
        self.width: int = transformer.config.hidden_size

    @classmethod
    def load(cls, name: str, *, max_tokens: int) -> Self:
        """From a folder, or else from the Hugging Face hub, which keeps a copy."""
        logging.disable_progress_bar()
        source = str(Path(name).expanduser()) if name.startswith("~") else name
        try:
            transformer = AutoModel.from_pretrained(source, use_safetensors=True, **_OPTIONS)
            wrapper = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
            tokenizer = wrapper.backend_tokenizer
        except (OSError, ValueError, AttributeError, ImportError, SafetensorError) as error:
            raise InputError(
                f"The encoder “{name}” cannot be loaded. Give a model's name on the Hugging Face "
                "hub, or the full path of its folder, with weights in safetensors form. "
                + str(error).strip().partition("\n")[0]
            ) from error
        if transformer.config.is_encoder_decoder or transformer.main_input_name != "input_ids":
            raise InputError(f"“{name}” is no text encoder. Choose one of BERT's kind.")
        if tokenizer.get_vocab_size() <= len(wrapper.all_special_ids):
            raise InputError(f"The encoder “{name}” lacks its tokenizer's files.")
        tokenizer.no_padding()
        tokenizer.enable_truncation(min(max_tokens, wrapper.model_max_length))
        return cls(transformer, tokenizer)

    def blueprint(self) -> dict[str, str]:
        """All but the weights, as JSON."""
        config = self.transformer.config.to_dict()
        config.pop("_name_or_path", None)
        return {"config": json.dumps(config), "tokenizer": self.tokenizer.to_str()}

    @classmethod
    def untrained(cls, blueprint: dict[str, str]) -> Self:
        config = AutoConfig.for_model(**json.loads(blueprint["config"]))
        transformer = AutoModel.from_config(config, **_OPTIONS)
        return cls(transformer, Tokenizer.from_str(blueprint["tokenizer"]))

    def unfreeze(self, n_layers: int) -> list[nn.Parameter]:
        """Let only the top layers learn, and return their parameters."""
        depth = self.transformer.config.num_hidden_layers
        stacks = (part for part in self.modules() if isinstance(part, nn.ModuleList))
        # A model whose layers share their weights has no such stack, and is tuned whole.
        stack = next((part for part in stacks if len(part) == depth), None)
        tuned = self.transformer if stack is None else stack[-n_layers:]
        self.requires_grad_(False)
        return list(tuned.requires_grad_(True).parameters())

    def train(self, mode: bool = True) -> Self:
        """Stay without dropout, which is slow on a CPU. The layers above have their own."""
        return super().train(False)

    def forward(self, texts: Sequence[str]) -> Tensor:
        encodings = self.tokenizer.encode_batch_fast([self._cut(text) for text in texts])

        def pooled(batch: Sequence[Encoding], ids: Tensor, mask: Tensor) -> Tensor:
            states = self.transformer(input_ids=ids, attention_mask=mask).last_hidden_state
            return (states.float() * mask[..., None]).sum(dim=1)

        return normalize(self._in_batches(encodings, pooled))

    def together(self, pairs: Sequence[tuple[str, str]]) -> Tensor:
        """The vectors of two texts side by side, each read in the light of the other.

        They come from two thirds of the way up: the top layers keep little but the topic.
        """
        encodings = self.tokenizer.encode_batch([(self._cut(a), self._cut(b)) for a, b in pairs])
        has_types = getattr(self.transformer.config, "type_vocab_size", 0) > 1

        def pooled(batch: Sequence[Encoding], ids: Tensor, mask: Tensor) -> Tensor:
            is_second = [[side == 1 for side in encoding.sequence_ids] for encoding in batch]
            second = _padded(is_second, ids.shape[1], 0).cummax(dim=1).values * mask
            types = {"token_type_ids": second} if has_types else {}
            layers = self.transformer(
                input_ids=ids, attention_mask=mask, output_hidden_states=True, **types
            ).hidden_states
            states = layers[2 * len(layers) // 3].float()
            sums = [(states * side[..., None]).sum(dim=1) for side in (mask - second, second)]
            return torch.cat([normalize(side) for side in sums], dim=1)

        return self._in_batches(encodings, pooled)

    def _cut(self, text: str) -> str:
        assert self.tokenizer.truncation
        return text[: self.tokenizer.truncation["max_length"] * MAX_CHARACTERS_PER_TOKEN]

    def _in_batches(
        self,
        encodings: Sequence[Encoding],
        pooled: Callable[[Sequence[Encoding], Tensor, Tensor], Tensor],
    ) -> Tensor:
        padding = self.transformer.config.pad_token_id or 0
        tokens = [encoding.ids or [padding] for encoding in encodings]
        order = np.argsort([-len(ids) for ids in tokens], kind="stable")
        waiting = (encodings[position] for position in order)
        vectors = []
        with half_precision():
            for batch in _of_like_length([tokens[position] for position in order]):
                width = len(batch[0])
                mask = _padded([[1] * len(row) for row in batch], width, 0)
                ids = _padded(batch, width, padding)
                vectors.append(pooled(list(islice(waiting, len(batch))), ids, mask))
        return torch.cat(vectors)[integers(np.argsort(order))]


def _padded(rows: Sequence[Sequence[int]], width: int, padding: int) -> Tensor:
    return integers([[*row, *[padding] * (width - len(row))] for row in rows])


def _of_like_length(longest_first: list[list[int]]) -> Iterator[list[list[int]]]:
    """Batches in which no text is padded by more than about a half."""
    batch: list[list[int]] = []
    for ids in longest_first:
        width = len(batch[0]) if batch else 0
        if len(batch) * width >= TOKENS_PER_BATCH or width > 1.5 * len(ids) + 4:
            yield batch
            batch = []
        batch.append(ids)
    yield batch
