"""The peer in two of the benchmarks: a network trained by Keras's own ``fit``, at its fastest."""


def trainer(model, X, y):
    """A function that trains the model's network on whole batches, under XLA."""
    network = model.build(*X.shape[1:], y.max() + 1)
    steps = len(X) // model.batch_size
    network.compile(
        "adam", "sparse_categorical_crossentropy", jit_compile=True, steps_per_execution=steps
    )
    return lambda: network.fit(X, y, model.batch_size, model.epochs, verbose=0)
