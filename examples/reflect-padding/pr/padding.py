def source_index(index, size):
    """Where a padded position takes its value from: mirrored at each edge, without repeating the edge."""
    return size - 1 - abs(size - 1 - abs(index))


def reflect_indexes(size, pad):
    return [source_index(index, size) for index in range(-pad, size + pad)]
