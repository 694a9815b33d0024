"""Gradient descent, on a GPU where there is one."""

import copy
from collections.abc import Callable, Iterable, Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn

from scoring.estimators.base import Progress
from scoring.features.examples import Integers

WARM_UP = 0.1
WEIGHT_DECAY = 0.05
MAX_GRADIENT_NORM = 5.0
# A small corpus gives few steps per epoch, and a network needs some hundreds to learn anything.
MIN_STEPS = 240
MIN_STEPS_BETWEEN_CHECKS = 12
PATIENCE = 3


@cache
def device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def half_precision() -> torch.autocast:
    """bfloat16 where the hardware computes in it; emulated, it is slower than full precision."""
    if device().type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = device().type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
    return torch.autocast(device().type, torch.bfloat16, enabled=bool(is_native))


def floats(values: object) -> Tensor:
    return torch.as_tensor(np.asarray(values, dtype=np.float32), device=device())


def integers(values: object) -> Tensor:
    return torch.as_tensor(np.asarray(values, dtype=np.int64), device=device())


def in_batches(items: Integers, size: int) -> list[Integers]:
    return np.array_split(items, -(-len(items) // size))


def descend(
    network: nn.Module,
    loss_of: Callable[[Integers], Tensor],
    items: Integers,
    *,
    rates: Sequence[tuple[Iterable[nn.Parameter], float]],
    epochs: int,
    batch_size: int,
    progress: Progress,
    held_out: Integers | None = None,
) -> None:
    """Train with AdamW, each group of parameters at its rate, which warms up and then falls to 0.

    With `held_out` items, stop once their loss no longer falls, and go back to where it was least.
    """
    n_batches = -(-len(items) // batch_size)
    n_steps = max(epochs * n_batches, 0 if held_out is None else MIN_STEPS)
    optimizer = torch.optim.AdamW(
        [{"params": list(parameters), "lr": rate} for parameters, rate in rates],
        weight_decay=WEIGHT_DECAY,
        fused=True,
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (WARM_UP * n_steps + 1), 1 - step / n_steps)
    )
    losses: list[float] = []
    best = None
    batches: list[Integers] = []
    for step in range(1, n_steps + 1):
        batches = batches or in_batches(items[torch.randperm(len(items)).numpy()], batch_size)
        network.train()
        loss_of(batches.pop()).backward()
        nn.utils.clip_grad_norm_(network.parameters(), MAX_GRADIENT_NORM)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        progress(step / n_steps)
        if held_out is None or step % max(n_batches, MIN_STEPS_BETWEEN_CHECKS):
            continue
        network.eval()
        with torch.no_grad():
            losses.append(sum(float(loss_of(part)) for part in in_batches(held_out, batch_size)))
        since_best = len(losses) - 1 - int(np.argmin(losses))
        if since_best == 0:
            best = copy.deepcopy(network.state_dict())
        elif since_best >= PATIENCE:
            break
    if best:
        network.load_state_dict(best)
    network.eval()


def split_by_group(groups: Integers, *, share: float = 0.125) -> tuple[Integers, Integers]:
    """The positions of the items to train on, and of those held out. One group is used for both."""
    distinct = np.unique(groups)
    drawn = distinct[torch.randperm(len(distinct)).numpy()[: max(1, round(share * len(distinct)))]]
    is_held_out = np.isin(groups, drawn)
    return np.flatnonzero(~is_held_out | is_held_out.all()), np.flatnonzero(is_held_out)
