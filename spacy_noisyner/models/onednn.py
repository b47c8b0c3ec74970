"""fp32 prediction through oneDNN, on the processors where torch's own choice is slow."""

import torch
from torch import Tensor, nn

# In a narrower layer, the copies to oneDNN's tensors and back cost more than the product gains.
NARROWEST = 256
# oneDNN keeps a kernel in memory for each shape that it meets, so rows are padded to a multiple.
ROW_MULTIPLE = 16


def outruns_mkl() -> bool:
    """MKL leaves AMD's AVX-512 unused. Only AMD has SSE4a."""
    cpu = torch.cpu.get_capabilities()
    return bool(cpu.get("sse4a") and cpu.get("avx512_f"))


class OneDNNLinear(nn.Linear):
    """Has the weights of the layer that it replaces, so a saved pipeline is the same."""

    def __init__(self, plain: nn.Linear) -> None:
        nn.Module.__init__(self)
        self.in_features, self.out_features = plain.in_features, plain.out_features
        self.weight, self.bias = plain.weight, plain.bias

    def forward(self, input: Tensor) -> Tensor:
        in_fp32_on_cpu = input.is_cpu and not torch.is_autocast_enabled("cpu")
        if torch.is_grad_enabled() or not (in_fp32_on_cpu and torch.backends.mkldnn.enabled):
            return super().forward(input)
        rows = input.reshape(-1, self.in_features)
        padded = nn.functional.pad(rows, (0, 0, 0, -len(rows) % ROW_MULTIPLE))
        output = super().forward(padded.to_mkldnn()).to_dense()
        return output[: len(rows)].view(*input.shape[:-1], self.out_features)


def speed_up(layers: nn.Module) -> None:
    if not (torch.backends.mkldnn.is_available() and outruns_mkl()):
        return
    for name, layer in list(layers.named_modules()):
        if type(layer) is nn.Linear and layer.in_features >= NARROWEST:
            layers.set_submodule(name, OneDNNLinear(layer))
