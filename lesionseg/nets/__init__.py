"""The networks. Each is a `Network`, so all of them train, export and predict alike."""
