"""The script that a user would write: smp's U-Net on ResNet-34 at 256 px, in eager PyTorch.

python unet.py predict WEIGHTS PHOTOS OUT
python unet.py train WEIGHTS CASES.json float32|autocast
"""

import json
import sys
from pathlib import Path

import cv2
import numpy as np
import segmentation_models_pytorch as smp
import torch

SIDE, EPOCHS = 256, 15
MEAN, STD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


def build(pretrained):
    model = smp.Unet("tu-resnet34.a1_in1k", encoder_weights=pretrained or None)
    return model.to(memory_format=torch.channels_last)


def load(weights):
    model = build(pretrained=False)
    model.load_state_dict(torch.load(weights))
    return model.eval()


def read(path):
    return cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB)


def to_tensor(image):
    image = cv2.resize(image, (SIDE, SIDE)).astype(np.float32) / 255
    return torch.from_numpy((image - MEAN) / STD).permute(2, 0, 1)


@torch.inference_mode()
def segment(model, image):
    logits = model(to_tensor(image)[None])[0, 0].numpy()
    return cv2.resize(logits, image.shape[1::-1]) > 0


def predict(weights, photos, out):
    model = load(weights)
    Path(out).mkdir(parents=True, exist_ok=True)
    for path in sorted(Path(photos).iterdir()):
        mask = segment(model, read(path))
        cv2.imwrite(f"{out}/{path.stem}_segmentation.png", mask.astype(np.uint8) * 255)


class Cases(torch.utils.data.Dataset):
    def __init__(self, pairs):
        import albumentations as A

        self.pairs = pairs
        moves = A.Affine(scale=(0.8, 1.3), rotate=(-45, 45), p=0.7)
        self.augment = A.Compose([A.D4(), moves, A.RandomBrightnessContrast()], seed=0)

    def __len__(self):
        return len(self.pairs)

    def __getitem__(self, index):
        image, mask = self.pairs[index]
        sample = self.augment(image=read(image), mask=cv2.imread(mask, cv2.IMREAD_GRAYSCALE))
        target = cv2.resize(sample["mask"], (SIDE, SIDE)) > 127
        return to_tensor(sample["image"]), torch.from_numpy(target)[None].float()


def validate(model, pairs):
    dices = []
    for image, path in pairs:
        mask, truth = (
            segment(model.eval(), read(image)),
            cv2.imread(path, cv2.IMREAD_GRAYSCALE) > 128,
        )
        dices.append(2 * (mask & truth).sum() / (mask.sum() + truth.sum()))
    return float(np.mean(dices))


def train(weights, cases, precision):
    torch.manual_seed(0)
    cases = json.loads(Path(cases).read_text())
    loader = torch.utils.data.DataLoader(Cases(cases["train"]), 16, shuffle=True)
    model, dice_loss = build(pretrained=True), smp.losses.DiceLoss("binary")
    optimiser = torch.optim.Adam(model.parameters(), 2e-4)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, EPOCHS * len(loader))
    for _ in range(EPOCHS):
        model.train()
        for images, targets in loader:
            with torch.autocast("cpu", enabled=precision == "autocast"):
                logits = model(images).float()
            bce = torch.nn.functional.binary_cross_entropy_with_logits(logits, targets)
            optimiser.zero_grad()
            (0.5 * bce + dice_loss(logits, targets)).backward()
            optimiser.step()
            schedule.step()
    torch.save(model.state_dict(), weights)
    print(json.dumps({"dice": validate(model, cases["val"])}))


if __name__ == "__main__":
    {"predict": predict, "train": train}[sys.argv[1]](*sys.argv[2:])
