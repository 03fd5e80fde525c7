def source_index(index, size):
    """Where a padded position takes its value from: mirrored at each edge, without repeating the edge."""
    if index < 0:
        return -index
    if index >= size:
        return 2 * size - 2 - index
    return index


def reflect_indexes(size, pad):
    return [source_index(index, size) for index in range(-pad, size + pad)]
