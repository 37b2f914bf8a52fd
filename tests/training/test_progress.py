from types import SimpleNamespace

from lesionseg.training.fit import callbacks


def test_a_slow_first_epoch_does_not_inflate_the_time_left(monkeypatch, caplog):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(callbacks, "time", SimpleNamespace(monotonic=lambda: clock.now))
    trainer = SimpleNamespace(
        global_step=0, estimated_stepping_batches=400, is_global_zero=True, max_epochs=40
    )
    module, progress = SimpleNamespace(history=[]), callbacks.Progress()
    caplog.set_level("INFO", "lesionseg")

    progress.on_train_start(trainer, module)
    for epoch, seconds in enumerate([90, 15], 1):
        clock.now += seconds
        trainer.global_step += 10
        module.history.append({"epoch": epoch, "loss": 0.5, "val_dice": 0.9})
        progress.on_train_epoch_end(trainer, module)
    progress.on_train_end(trainer, module)

    assert caplog.messages[-1].endswith("09:30 left")  # 38 epochs of 15 seconds.
