batch_size: 16  # For each device.
workers: auto  # Loader processes.
precision: auto  # The fastest that the device has.
compile: false  # torch.compile. On a CPU it takes minutes and gains nothing.
# The rest goes to Lightning's Trainer. Add any of its options with +trainer.NAME=VALUE.
max_epochs: 40
accelerator: auto
devices: 1
num_nodes: 1
strategy: auto
