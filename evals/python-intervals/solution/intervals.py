def merge(intervals):
    """Return the sorted (start, end) pairs that cover the same points.

    Intervals that overlap or touch become one. The argument is left as it is.
    """
    merged = []
    for start, end in sorted(intervals):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
