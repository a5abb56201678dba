"""DINO on particle images. Each query gives a momentum too."""

import torch
from torch import Tensor, nn

from calolab.nn.dino import Detections, Dino, detection_loss, match, noised_boxes
from calolab.studies.antineutron.detector.grid import HEIGHT, WIDTH
from calolab.studies.antineutron.networks.estimator import momentum_gev
from calolab.studies.antineutron.networks.image_network import Detector, angles_at
from calolab.studies.antineutron.settings import Dino as DinoSettings
from calolab.training.network import Batch


class Model(Detector):
    settings: DinoSettings

    def __init__(self, settings: DinoSettings) -> None:
        super().__init__(settings)
        width = settings.pyramid.width
        self.transformer = Dino(
            self.widths,
            self.shapes,
            width,
            settings.heads,
            settings.points,
            settings.feedforward,
            settings.encoder_layers,
            settings.decoder_layers,
            settings.queries,
        )
        self.momentum_head = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))

    def encode(self, batch: Batch) -> tuple[Tensor, Detections]:
        return self.transformer.encode(self.stages(batch))

    def losses(self, encoded: tuple[Tensor, Detections], batch: Batch) -> Batch:
        (memory, proposals), queries = encoded, self.settings.queries
        truth = batch["boxes"] / batch["boxes"].new_tensor([WIDTH, HEIGHT] * 2)
        noised = noised_boxes(truth, self.settings.denoising_groups)
        near = (torch.arange(noised.shape[1], device=truth.device) % 2 == 0).expand(len(truth), -1)

        layers = []
        for answer in self.transformer.decode(memory, proposals, noised):
            found, denoised = answer.part(slice(queries)), answer.part(slice(queries, None))
            matched = match(found, truth)
            log_momentum = self.momentum_head(found.features[matched]).squeeze(1)
            layers.append(
                {
                    "matching": detection_loss(found, truth, matched),
                    "denoising": detection_loss(denoised, truth, near),
                    "momentum": self.momentum_errors(log_momentum, batch["momentum"]).mean(),
                }
            )
        terms = {name: torch.stack([layer[name] for layer in layers]).sum() for name in layers[0]}
        return terms | {"proposals": detection_loss(proposals, truth, match(proposals, truth))}

    def estimates(self, encoded: tuple[Tensor, Detections]) -> Batch:
        memory, proposals = encoded
        found = self.transformer.decode(memory, proposals, noised=proposals.boxes[:, :0])[-1]
        logit, best = found.logits.max(dim=1)
        chosen = torch.arange(len(best), device=best.device), best
        x, y = found.boxes[chosen][:, :2].unbind(dim=1)
        momentum = momentum_gev(self.momentum_head(found.features[chosen]).squeeze(1))
        rest = {"momentum": momentum, "confidence": logit.sigmoid()}
        return angles_at(x * WIDTH, y * HEIGHT) | rest
