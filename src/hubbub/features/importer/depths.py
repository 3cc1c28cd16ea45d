"""Works out comments' depths from their parents, without recursion."""


def settle(parents: dict[int, int | None], depths: dict[int, int]) -> None:
    """Adds the depth of every comment in `parents` to `depths`, which holds those of any parents outside it.

    A cycle is cut in `parents`, by moving its oldest comment to the top.
    """
    for start in parents:
        while start not in depths:
            path: dict[int, None] = {}
            above: int | None = start
            while above is not None and above not in depths and above not in path:
                path[above] = None
                above = parents[above]
            if above is not None and above in path:
                climbed = list(path)
                parents[min(climbed[climbed.index(above) :])] = None
                continue
            first = 0 if above is None else depths[above] + 1
            for depth, id_ in enumerate(reversed(path), start=first):
                depths[id_] = depth
