"""The library beneath the book: simulators, data sets, models and honest evaluation."""
