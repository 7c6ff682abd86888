"""What the scripts that fit constants share: the search, and tables in Markdown."""


def coordinate_ascent(objective, constants, names, step, least_gain):
    """Scales one of the named constants at a time by `step`, until none gains `least_gain`."""
    best, waiting = objective(constants), list(names)
    while waiting:
        name = waiting.pop(0)
        for value in (float(f"{constants[name] * factor:.3g}") for factor in (step, 1 / step)):
            gain = objective(constants | {name: value}) - best
            print(f"{name} from {constants[name]} to {value}: {gain:+.4f}", flush=True)
            if gain > least_gain:
                constants, best = constants | {name: value}, best + gain
                waiting += [each for each in names if each not in waiting]
                break
    return constants


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*titles):
    print_row(*titles)
    print("|---" * len(titles) + "|")
