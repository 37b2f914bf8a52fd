"""Runs, moves and reviews in any order, against a plain account of what each photo was given."""

import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from helpers import editing, rows, run, save_lesion
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from lesionseg.images.mask_reading import read_mask
from lesionseg.results.folder import ResultsFolder

PLACES = [f"{folder}{name}.jpg" for folder in ("", "jan/") for name in "abc"]
any_photo = st.integers(0, 99)


@dataclass
class Account:
    path: Path | None
    name: str | None = None
    """Its case, once it has one."""
    scale: float | None = None
    boxed: bool = False
    steps: list = field(default_factory=list)


class Folder(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        self.photos, self.out = self.root / "photos", self.root / "out"
        (self.photos / "jan").mkdir(parents=True)
        self.accounts = []

    def present(self):
        return [account for account in self.accounts if account.path]

    def pick(self, index):
        return self.present()[index % len(self.present())]

    def predict(self, target, *options):
        run("predict", target, "--out", self.out, *options)
        with ResultsFolder(self.out) as folder:
            for account in self.present():
                if target in (account.path, self.photos):
                    here = folder.record.at(folder.refer_to(account.path))
                    (entry,) = (entry for entry in here if not entry.photo.gone)
                    holds_work = account.steps or account.scale or account.boxed
                    assert entry.name == account.name or not holds_work
                    account.name = entry.name

    @initialize()
    def start(self):
        for place in PLACES[:2]:
            self.add(place)

    @rule(place=st.sampled_from(PLACES))
    def add(self, place):
        for account in self.accounts:
            if account.path == self.photos / place:
                account.path = None
        save_lesion(self.photos / place, len(self.accounts), (128, 96))
        self.accounts.append(Account(self.photos / place))

    @rule(index=any_photo, place=st.sampled_from(PLACES))
    def move(self, index, place):
        if not (self.photos / place).exists():
            account = self.pick(index)
            account.path = account.path.rename(self.photos / place)

    @rule(index=any_photo)
    def tag(self, index):
        path = self.pick(index).path
        path.write_bytes(b"\xff\xd8\xff\xfe\x00\x03x" + path.read_bytes()[2:])

    @precondition(lambda self: len(self.present()) > 1)
    @rule(index=any_photo)
    def delete(self, index):
        account = self.pick(index)
        account.path.unlink()
        account.path = None

    @rule(options=st.sampled_from([(), ("--masks-only",), ("--pdf",), ("--model", "builtin")]))
    def predict_all(self, options):
        self.predict(self.photos, *options)

    @rule(index=any_photo, scale=st.sampled_from([0.02, 0.05]))
    def give_scale(self, index, scale):
        account = self.pick(index)
        self.predict(account.path, "--mm-per-pixel", scale)
        account.scale = scale

    @rule(index=any_photo)
    def give_box(self, index):
        account = self.pick(index)
        self.predict(account.path, "--box", "2,2,20,20")
        account.boxed |= not account.steps

    @rule(index=any_photo, action=st.sampled_from(["accepted", "rejected", "brush", "undo"]))
    def review(self, index, action):
        account = self.pick(index)
        if account.steps[-1:] == [action] or ("brush" in account.steps and action == "brush"):
            return
        if action == "undo" and not account.steps:
            return
        self.predict(account.path)
        with ResultsFolder(self.out) as folder:
            image = folder.record.get(account.name).image
        with editing(self.out) as edit:
            edit(image, action, points=[[122, 90]], radius=3)
        account.steps = account.steps[:-1] if action == "undo" else [*account.steps, action]

    def teardown(self):
        self.predict(self.photos)
        table = rows(self.out / "results.csv")
        assert len({row["image"] for row in table}) == len(table)
        assert sum(row["photo_missing"] == "False" for row in table) == len(self.present())
        with ResultsFolder(self.out) as folder:
            working = [a for a in self.accounts if a.steps or a.scale or a.boxed]
            kept = [
                e for e in folder.record.entries() if e.is_reviewed or e.scale or e.outlines.prompts
            ]
            assert sorted(a.name for a in working) == sorted(entry.name for entry in kept)
            for account in working:
                entry, last = folder.record.get(account.name), account.steps[-1:]
                assert entry.decision == (last[0] if last and last != ["brush"] else None)
                assert (entry.scale and entry.scale.x_mm) == account.scale
                assert entry.photo.gone == (account.path is None)
                if entry.has_mask:
                    mask = read_mask(self.out / entry.mask_file)
                    assert mask[90, 122] == ("brush" in account.steps)
                    assert mask[2:20, 2:20].any() >= account.boxed
        shutil.rmtree(self.root)


TestAnyOrder = Folder.TestCase
TestAnyOrder.settings = settings(max_examples=25, stateful_step_count=25)
