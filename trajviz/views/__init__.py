"""The views, by name. `NAME` is a module or package here that defines a `View` called `TitleView`."""

VIEWS = {
    name: name.capitalize()
    for name in (
        "map",
        "normalize",
        "represent",
        "warp",
        "align",
        "triangles",
        "search",
        "compare",
        "destination",
        "patterns",
        "lab",
    )
}
